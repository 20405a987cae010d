"""Check published tables of results against the identities that their figures must obey."""
