from typing import Any

from django.db import migrations, models

LABELS = (
    "impact scraping rolling deformation drip pour splash ripple explosion whoosh wind other "
    "speech music"
)
CHOICES = [(label, label) for label in LABELS.split()]


def drop_category_corrections(apps: Any, schema_editor: Any) -> None:
    """The former columns and constraint have no room for them."""
    corrections = apps.get_model("soundsearch", "Correction").objects
    corrections.using(schema_editor.connection.alias).filter(is_category=True).delete()


def path(**options: Any) -> Any:
    return models.CharField(blank=True, max_length=123, **options)


class Migration(migrations.Migration):
    dependencies = [("soundsearch", "0013_changes_of_counts")]

    operations = [
        migrations.CreateModel(
            "CategoryTree",
            [
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("table", models.BinaryField(default=b"")),
                ("version", models.CharField(blank=True, max_length=16)),
                ("moved", models.JSONField(default=dict)),
                ("phrases", models.BinaryField(default=b"")),
                ("prepared_for", models.CharField(blank=True, max_length=16)),
                ("applied_up_to", models.BigIntegerField(blank=True, null=True)),
                ("needs_another_pass", models.BooleanField(default=False)),
            ],
            options={
                "verbose_name": "category",
                "verbose_name_plural": "categories",
                "default_permissions": (),
            },
        ),
        migrations.AddField("entry", "category", path(null=True, verbose_name="category")),
        migrations.AddField("moment", "category", path(null=True, verbose_name="category")),
        migrations.RemoveConstraint("correction", "soundsearch_one_correction_in_force"),
        migrations.AddField(
            "correction", "is_category", models.BooleanField(db_index=True, default=False)
        ),
        migrations.AlterField("correction", "label", path(choices=CHOICES, verbose_name="to")),
        migrations.AlterField("correction", "previous", path(choices=CHOICES, verbose_name="from")),
        migrations.AddConstraint(
            "correction",
            models.UniqueConstraint(
                condition=models.Q(("active", True), ("site_class", None), ("start", None)),
                fields=("entry", "is_category"),
                name="soundsearch_one_of_each_in_force",
            ),
        ),
        migrations.RunPython(migrations.RunPython.noop, drop_category_corrections),
    ]
