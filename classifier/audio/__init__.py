"""From a file's bytes to samples that are ready for feature extraction."""
