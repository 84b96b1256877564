"""Train the network that locates cracks on specimens."""
