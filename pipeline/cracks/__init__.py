"""From a wall image to patches, traces and planes."""
