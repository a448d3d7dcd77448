"""Stable ids, golden records and the changes to publish."""
