"""Predict, append, repeat: the token loop and the process that runs it."""
