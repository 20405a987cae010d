"""The definitions: protocols, result types and one plain module for each family of metrics."""
