"""Makes obfuscated code readable, by steps that keep what it does."""
