"""The words that name each class."""
