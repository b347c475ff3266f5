"""Running a script's function on given inputs, in a page that is thrown away."""
