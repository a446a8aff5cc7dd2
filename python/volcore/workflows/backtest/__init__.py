"""`backtest`: straddles traded on forecasts, at listed or modelled prices."""
