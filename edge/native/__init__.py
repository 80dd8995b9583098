"""The per-pixel C kernels and their one cffi binding."""
