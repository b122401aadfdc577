"""Estimates for the user's own places and dates. The places are never logged, and nothing is written to the store."""
