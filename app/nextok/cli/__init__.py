"""The `nextok` command."""
