"""The server on Ray Serve. A request flows from Ray's proxy to the ingress, through Ray's router, to a replica."""
