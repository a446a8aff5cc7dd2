"""Losses, significance tests, and the verdicts that rest on them."""
