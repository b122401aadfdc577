"""Where readings and layers come from."""
