"""What commands are declared with, and the request keys and steps that several share."""
