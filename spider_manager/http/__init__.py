"""Fetching one URL with libcurl, in bounded time and memory. Nothing here knows of runs or leases."""
