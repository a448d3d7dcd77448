"""A real broker and real workers, for the worker's tests, the fault run and the benchmark."""
