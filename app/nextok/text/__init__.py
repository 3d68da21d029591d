"""Text to tokens and back: templates, stop strings, reasoning, tool calls and their grammars."""
