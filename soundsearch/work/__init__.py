"""Background work. The database says what is owed; Celery only wakes the workers."""
