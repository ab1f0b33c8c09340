"""Connections, locks, transactions, format versions, and running the files in sql/."""
