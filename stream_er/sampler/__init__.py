"""The score of a clustering, and the Metropolis-Hastings search of it."""
