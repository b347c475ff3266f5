"""A module per family of commands, each with its request, reply and handler."""
