"""One page: frames, targets, the tree mirror, input and settling."""
