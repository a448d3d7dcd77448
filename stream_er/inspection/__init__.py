"""Questions about a state, none of which changes it."""
