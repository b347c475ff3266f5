"""The one path of every action, and the input devices that it drives."""
