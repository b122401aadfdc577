"""What people take away from the maps."""

VIEWER_PORT = 8765
