from django.db import connection
from django.db.migrations.loader import MigrationLoader


def test_the_app_migrates_after_the_migration_that_made_the_sound_model(db):
    parents = MigrationLoader(connection).graph.node_map["soundsearch", "0001_initial"].parents
    assert ("freesound", "0002_sounds") in {parent.key for parent in parents}
