"""The same metrics, fast: mergeable accumulators, kernels and file readers."""
