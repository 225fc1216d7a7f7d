"""Audio in, numbers out. Nothing here imports Django or Celery.

This file stays empty of imports, so that a web process can read `classifier.taxonomy`
without loading the audio libraries.
"""
