"""The parts in memory, and the steps of a batch that span several stages."""
