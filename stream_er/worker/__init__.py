"""The Kafka host. `replica.py` is the life of one shard, `transactions.py` of one batch."""
