from typing import Any

from django.db import migrations

# The table is outside the models' state, which is thus the same on every database.
CREATE = {
    "sqlite": [
        "CREATE VIRTUAL TABLE soundsearch_text "
        "USING fts5(tags, title, description, tokenize=\"ascii tokenchars '.'\", columnsize=0)"
    ],
    "postgresql": [
        "CREATE TABLE soundsearch_text (rowid bigint PRIMARY KEY, document tsvector NOT NULL)",
        "CREATE INDEX soundsearch_text_document ON soundsearch_text USING gin (document)",
    ],
}


def create(apps: Any, editor: Any) -> None:
    for statement in CREATE[editor.connection.vendor]:
        editor.execute(statement)


def drop(apps: Any, editor: Any) -> None:
    editor.execute("DROP TABLE soundsearch_text")


class Migration(migrations.Migration):
    dependencies = [("soundsearch", "0001_initial")]
    operations = [migrations.RunPython(create, drop)]
