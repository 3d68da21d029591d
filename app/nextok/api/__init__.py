"""The HTTP server. Each wire format is one module, and none imports another."""
