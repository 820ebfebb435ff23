"""Prices, and the ledger that keeps spending inside the budgets."""
