"""Setting a control and reading it back: one module for each kind of widget."""
