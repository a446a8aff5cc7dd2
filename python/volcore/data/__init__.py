"""Users' files and the bundled markets, read into panels."""
