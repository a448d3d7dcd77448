"""`rules.same` and `rules.different`, which rank below judgements and above the score."""
