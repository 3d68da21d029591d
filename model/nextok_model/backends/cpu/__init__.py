"""The CPU back end: Numba kernels, run by a team of threads from a table of instructions."""
