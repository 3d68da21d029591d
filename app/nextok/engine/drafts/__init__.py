"""Guesses at each sequence's next tokens.

A draft only decides how many positions a step computes. A draft token is kept when it equals the token sampled at
its position, so a wrong guess costs time and never changes a reply.
"""
