"""The steps that fill a store: what each needs, what it makes, and when it is out of date."""
