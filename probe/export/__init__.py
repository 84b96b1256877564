"""Files for the client."""
