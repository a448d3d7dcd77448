"""Records to tokens, tokens to candidates, and pairs to similarity vectors."""
