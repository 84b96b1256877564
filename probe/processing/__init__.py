"""The processor: from a capture to results."""
