"""Sparse Bayesian kernel regression: NPRVM, its Laplacian relative and the classic RVM."""
