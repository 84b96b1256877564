"""`make install` and `make uninstall`. These run on the system's own Python, with the standard library alone."""
