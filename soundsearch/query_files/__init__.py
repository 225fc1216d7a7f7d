"""Audio files that visitors search by. The API and the settings call one an example."""
