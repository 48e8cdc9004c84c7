"""Measurements that compare solvers or runs: `bench`, `compare` and `study`."""
