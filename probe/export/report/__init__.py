"""The `report` format: one document, set as a PDF and as a page."""
