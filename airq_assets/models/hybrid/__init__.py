"""The default recipe: a place's usual level, times the day's ratio to it, corrected by small trees."""
