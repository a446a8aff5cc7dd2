"""`compare`: one walk-forward contest between forecasting models."""
