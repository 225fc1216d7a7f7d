from importlib import import_module

from django.db import migrations

text_index = import_module("soundsearch.migrations.0002_text_index")


class Migration(migrations.Migration):
    """Apart from the others, so that a site can restart its web processes before it."""

    dependencies = [("soundsearch", "0008_site_classes")]

    operations = [
        migrations.RunPython(text_index.drop, text_index.create),
        migrations.RemoveIndex(
            model_name="entry",
            name="soundsearch_entry_count",
        ),
        migrations.RemoveIndex(
            model_name="entry",
            name="soundsearch_entry_downloads",
        ),
    ]
