"""Black's formula, quotes, straddles, signals and the ledger."""
