"""Pure logic: evidence, the ladder, the tree diff and landings. No I/O."""
