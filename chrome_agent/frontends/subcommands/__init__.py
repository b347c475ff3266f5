"""CLI subcommands, which are not engine commands. They run in the caller's process, with its stdin and stdout.

Each module here is the subcommand of the same name, and declares it as `SUBCOMMAND`.
"""
