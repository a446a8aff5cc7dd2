"""Runs models over a panel on a schedule, and lays their forecasts out as one table."""
