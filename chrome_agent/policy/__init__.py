"""What callers may reach, run and touch: the rules, where they are kept, and what enforces them."""
