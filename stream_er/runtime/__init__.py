"""Kernels, arrays and threads."""
