"""The parts that differ between databases, each behind one interface."""
