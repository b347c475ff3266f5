"""Macros: the file format, building one from recorded commands, running it, and reporting on the run."""
