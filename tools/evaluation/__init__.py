"""Error rates on a list of samples: the trials, their metrics, and the report."""
