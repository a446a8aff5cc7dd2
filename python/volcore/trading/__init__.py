"""Positions and payoffs. Trading consumes forecasts, never models."""
