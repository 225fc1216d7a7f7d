"""Search terms, and the words that name each class."""
