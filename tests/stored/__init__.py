"""Data as each release stored it. Never change a release's folder: add one for a new format.

`python -m tests.stored make FOLDER` writes such a folder from synthesised sounds.
"""
