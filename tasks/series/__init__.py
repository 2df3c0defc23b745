"""Each stage's work on market data. `records` has the same for a table of rows."""
