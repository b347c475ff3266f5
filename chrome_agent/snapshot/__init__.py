"""Pure logic: the accessibility tree as lines, their uids, and the diff between two snapshots. No I/O."""
