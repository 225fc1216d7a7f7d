"""CLAP, which puts sounds and English text in one space: fetch it, convert it and run it."""

import os

# Both libraries report to their makers by default, and read these once, when they are loaded.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
