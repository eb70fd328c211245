"""What the magazine is filled with: the sample, or a folder of CSV files."""
