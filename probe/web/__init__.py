"""The field page and its JSON API."""
