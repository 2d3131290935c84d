"""The page that every report is made of."""
