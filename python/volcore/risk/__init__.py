"""Value at risk from any model's forecasts, and its backtests."""
