"""Documents to mentions, and the watch list over them."""
