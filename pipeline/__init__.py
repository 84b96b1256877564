"""Arrays in, arrays and records out: no ports, web or database."""
