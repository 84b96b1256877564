"""Fatigue specimens: crack lengths from photographs, and growth rates from lengths."""
