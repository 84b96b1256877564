class UnusableInputError(ValueError):
    """The data cannot give a result. The message names the cause and the remedy."""
