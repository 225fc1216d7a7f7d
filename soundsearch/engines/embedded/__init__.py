"""The default engine: NumPy columns in one file that a machine's processes map and share.

Nobody writes to that file in place. Each process appends later changes to its own copy of the
last pages, and once there are many, one process writes a new file.
"""
