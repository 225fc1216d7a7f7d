"""What a sound is, from a two-level tree: a dog, a hi-hat, rain."""
