"""Compiles the C kernels when the package is built. The rest is in pyproject.toml."""

from setuptools import setup

setup(cffi_modules=["edge/native/build.py:builder"])
