"""The app with the real encoder, on real recordings."""
