"""The commands: one module per family, each with its request, reply and handler."""
