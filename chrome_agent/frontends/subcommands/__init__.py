"""CLI verbs that are not engine commands. They run in the caller's process, and may hold its stdin and stdout.

Each module here is the verb of its name, and declares it as `SUBCOMMAND`.
"""
