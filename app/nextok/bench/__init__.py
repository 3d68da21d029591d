"""`nextok bench`: times OpenAI-compatible servers side by side."""
