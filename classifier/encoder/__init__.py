"""CLAP, which puts sounds and English text in one space: fetch it, convert it and run it."""
