"""Four published methods as recipes, and the parts that they share."""
