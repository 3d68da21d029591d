"""Tensors in, tokens out. This package knows nothing of HTTP or text, and importing it does not import torch."""
