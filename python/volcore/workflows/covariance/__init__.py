"""`covariance`, as a function, an estimator and a contest."""
