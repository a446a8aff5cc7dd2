"""The GARCH family: a mean, a recursion for the variance, and a distribution of shocks."""
