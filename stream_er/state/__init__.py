"""Durable state: one RocksDB, written one batch at a time."""
