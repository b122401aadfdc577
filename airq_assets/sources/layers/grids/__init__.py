"""Gridded files of every format, read as fields, cropped and turned into local days."""
