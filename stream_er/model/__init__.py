"""The score of a pair of records, and how its parameters are estimated from the rows."""
