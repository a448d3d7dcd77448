"""One file for each kind of value: how it is recognised, read and compared."""
