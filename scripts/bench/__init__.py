"""The groups of measurements that `benchmark.py` runs."""
