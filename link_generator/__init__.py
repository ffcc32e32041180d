"""Turns a collector into start requests, and feeds them to the frontier."""
