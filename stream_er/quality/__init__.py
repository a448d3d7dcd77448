"""How good a result is, with no labels: estimates, and what looks wrong. It changes nothing."""
