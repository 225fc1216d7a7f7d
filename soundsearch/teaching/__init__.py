"""Let moderators teach a site its own classes, and publish them."""
