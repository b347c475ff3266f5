"""--stealth: leaving out the usual signs of automation."""
