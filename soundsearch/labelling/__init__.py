"""Moderators' corrections, the label that is in effect, and what to review next."""

from soundsearch.labelling.corrections import REJECTED, Conflict, Target, correct, undo

__all__ = ["REJECTED", "Conflict", "Target", "correct", "undo"]
