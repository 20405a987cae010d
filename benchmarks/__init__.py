"""Time segcert beside its peers: `python -m benchmarks [WORK...]`. docs/performance.md has the method."""
