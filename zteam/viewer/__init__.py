"""A cassette as one web page that works offline."""
