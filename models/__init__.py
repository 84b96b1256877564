"""The TFLite models and their runner."""
