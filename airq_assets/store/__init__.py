"""Paths, atomic writes and records."""
