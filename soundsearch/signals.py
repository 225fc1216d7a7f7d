"""Signals for the host. The sender is its sound model; a receiver's error is only logged."""

from django.dispatch import Signal

sound_classified = Signal()
"""Sent by a worker with `sound`, `kind`, `event` and `probability`, once they are stored."""
