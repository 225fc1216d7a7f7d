from typing import Any

import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models

import soundsearch.models.changes

_OLD_TERMS = {
    "sqlite": "coalesce("
    "(SELECT words FROM soundsearch_text WHERE rowid = soundsearch_entry.id), '')",
    "postgresql": "array_to_string(tsvector_to_array(words), ' ')",
}


def carry_over(apps: Any, editor: Any) -> None:
    """Descriptions stay searchable until the reconcile has indexed every sound's text anew."""
    vendor = editor.connection.vendor
    editor.execute(f"UPDATE soundsearch_entry SET other_terms = {_OLD_TERMS[vendor]}")
    apps.get_model("soundsearch", "Change").objects.using(editor.connection.alias).create()
    if "soundsearch_pgvector" in editor.connection.introspection.table_names():
        editor.execute("ALTER TABLE soundsearch_pgvector ADD IF NOT EXISTS encoded vector(129)")
        editor.execute(
            "CREATE INDEX IF NOT EXISTS soundsearch_pgvector_encoded ON soundsearch_pgvector "
            "USING hnsw (encoded vector_ip_ops)"
        )


class Migration(migrations.Migration):
    dependencies = [
        ("soundsearch", "0005_embeddings"),
    ]

    operations = [
        migrations.CreateModel(
            name="Change",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("entry_id", models.BigIntegerField(null=True)),
                ("deleted_sound", models.CharField(blank=True, max_length=255)),
                ("nonce", models.BigIntegerField(default=soundsearch.models.changes._nonce)),
                ("made_at", models.DateTimeField(default=django.utils.timezone.now)),
            ],
            options={
                "default_permissions": (),
            },
        ),
        migrations.CreateModel(
            name="Membership",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
            ],
            options={
                "default_permissions": (),
            },
        ),
        migrations.CreateModel(
            name="SiteClass",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.CharField(max_length=60, unique=True, verbose_name="name")),
                (
                    "phrase",
                    models.CharField(
                        help_text="In English, as in “a dog barking”.",
                        max_length=200,
                        verbose_name="phrase",
                    ),
                ),
                (
                    "tag",
                    models.CharField(
                        blank=True,
                        help_text="One of the site's, to learn from.",
                        max_length=100,
                        verbose_name="tag",
                    ),
                ),
                ("published", models.BooleanField(default=False, verbose_name="published")),
                ("space", models.CharField(blank=True, max_length=16)),
                ("prior", models.BinaryField(default=b"")),
                ("weights", models.BinaryField(default=b"")),
                ("applied", models.BinaryField(default=b"")),
                ("applied_up_to", models.BigIntegerField(blank=True, null=True)),
            ],
            options={
                "verbose_name": "class",
                "verbose_name_plural": "classes",
                "ordering": ("name",),
                "default_permissions": (),
            },
        ),
        migrations.AddField(
            model_name="entry",
            name="facts",
            field=models.TextField(blank=True, default=""),
        ),
        migrations.AddField(
            model_name="entry",
            name="other_terms",
            field=models.TextField(blank=True, default=""),
        ),
        migrations.AddField(
            model_name="entry",
            name="plain_words",
            field=models.TextField(blank=True, default=""),
        ),
        migrations.AddField(
            model_name="membership",
            name="entry",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, to="soundsearch.entry"
            ),
        ),
        migrations.AddField(
            model_name="membership",
            name="moment",
            field=models.ForeignKey(
                null=True, on_delete=django.db.models.deletion.CASCADE, to="soundsearch.moment"
            ),
        ),
        migrations.AddField(
            model_name="membership",
            name="site_class",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, to="soundsearch.siteclass"
            ),
        ),
        migrations.RunPython(carry_over, migrations.RunPython.noop),
    ]
