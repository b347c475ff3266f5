"""Reading and rewriting JavaScript from its syntax tree. Nothing here runs it."""
