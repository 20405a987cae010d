"""The certification engine, generic over the families."""
