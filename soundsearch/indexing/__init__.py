"""Follow the host's sounds, analyse their audio and store the results."""
