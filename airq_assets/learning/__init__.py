"""Regressors, folds and scores that know nothing about air."""
