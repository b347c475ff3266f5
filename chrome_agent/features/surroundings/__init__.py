"""What a page sees of its surroundings: place, time, network, permissions and the clipboard."""
