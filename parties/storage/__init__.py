"""What a party keeps on disk, and the files that it writes."""
