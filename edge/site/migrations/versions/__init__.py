"""One module for each revision, numbered in order. A released one never changes."""
