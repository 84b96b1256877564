"""Crack length and growth on specimens."""
