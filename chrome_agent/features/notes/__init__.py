"""What is remembered about a site: its notes, and the name that notes and macros are kept under."""
