"""What is secret, where a secret comes from and may go, and redaction."""
