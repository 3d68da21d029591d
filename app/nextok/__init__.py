"""An inference server for transformers."""
