"""Answering HTTP authentication, and a virtual authenticator for passkeys."""
