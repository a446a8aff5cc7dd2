"""The GARCH family for its own sake: one fit in detail, and a set of them ranked."""
