"""Pure logic: the evidence of an action, the rules that classify it, and where a navigation landed. No I/O."""
