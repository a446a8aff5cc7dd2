"""From bytes to a table, and from a table's columns to prices, chains, forecasts or inputs."""
