"""Trained classifiers and the similarity projection, and the files that hold them."""
