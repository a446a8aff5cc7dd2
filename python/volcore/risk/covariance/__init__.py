"""Covariance from any model's volatilities, its rivals, and the contest between them."""
