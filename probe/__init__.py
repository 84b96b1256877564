"""The borehole inspection controller."""
