"""The pytest plugin: `hooks.py` is what pytest loads, and `page.py` what a test is given."""
