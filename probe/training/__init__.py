"""Training data and TensorFlow, an optional extra."""
