"""One file or folder per model. A model knows nothing of trades or printing."""
