"""Choosing in a listbox, combobox or autocomplete that a page has built itself, the way a person would."""
