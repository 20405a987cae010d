"""Regression gates for CI: baselines, comparisons of scores, training histories."""
