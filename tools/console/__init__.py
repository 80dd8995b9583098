"""The web console, the JSON API and the metrics, served by a process beside the matcher.

`operations` is all that either front end can do; `pages` and `api` only carry requests to it.
"""
