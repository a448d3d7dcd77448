"""The stateful operators that learn from the stream."""
