"""Mentions in documents: a name, and the words around it."""
