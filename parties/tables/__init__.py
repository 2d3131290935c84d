"""From a CSV, Excel or Parquet file to named columns of text."""
