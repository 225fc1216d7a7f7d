from typing import Any

from django.db import migrations

# These are outside the models' state, which is thus the same on every database.
CREATE = {
    "sqlite": [
        "CREATE VIRTUAL TABLE soundsearch_text "
        "USING fts5(words, label, tokenize=\"ascii tokenchars '.'\", columnsize=0)",
        # Lets a common word be ranked from the index alone. PostgreSQL limits an index row's size.
        "CREATE INDEX soundsearch_entry_tags "
        "ON soundsearch_entry (downloads, id, duration, sound_id, tag_terms)",
    ],
    "postgresql": [
        "ALTER TABLE soundsearch_entry ADD COLUMN words tsvector NOT NULL DEFAULT ''",
        # So that the planner can tell a common word from a rare one.
        "ALTER TABLE soundsearch_entry ALTER COLUMN words SET STATISTICS 500",
        "CREATE INDEX soundsearch_entry_words ON soundsearch_entry USING gin (words)",
    ],
}
DROP = {
    "sqlite": ["DROP TABLE soundsearch_text", "DROP INDEX IF EXISTS soundsearch_entry_tags"],
    "postgresql": ["ALTER TABLE soundsearch_entry DROP COLUMN words"],
}


def create(apps: Any, editor: Any) -> None:
    for statement in CREATE[editor.connection.vendor]:
        editor.execute(statement)


def drop(apps: Any, editor: Any) -> None:
    for statement in DROP[editor.connection.vendor]:
        editor.execute(statement)


class Migration(migrations.Migration):
    dependencies = [("soundsearch", "0001_initial")]
    operations = [migrations.RunPython(create, drop)]
