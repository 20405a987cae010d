"""The types that every layer shares: families, calls, checks and documents."""
