"""Signals for the host. The sender is its sound model; a receiver's error is only logged."""

from django.dispatch import Signal

sound_classified = Signal()
"""Sent by a worker with `sound`, `kind`, `event` and `probability`, once they are stored."""

sound_relabelled = Signal()
"""Sent after commit with `sound`, `label`, `previous`, `user`, and a moment's `start` and `end`."""
