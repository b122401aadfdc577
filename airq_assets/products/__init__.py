"""What people take away from the maps."""
