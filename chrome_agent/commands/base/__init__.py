"""How commands are declared, and the request keys and helpers that several of them share."""
