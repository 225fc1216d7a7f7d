"""A small sound-sharing site that hosts the app. It is not part of the wheel."""
