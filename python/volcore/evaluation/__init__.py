"""The walk-forward engine, losses and significance tests."""
