"""A run as it is reported: results, corrected by the job sheet and reviewed."""
