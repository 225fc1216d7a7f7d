from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("soundsearch", "0009_drop_text_index"),
    ]

    operations = [
        migrations.AlterModelOptions(
            name="correction",
            options={
                "default_permissions": (),
                "verbose_name": "history entry",
                "verbose_name_plural": "history entries",
            },
        ),
        migrations.AddIndex(
            model_name="entry",
            index=models.Index(fields=["revision", "probability"], name="soundsearch_entry_review"),
        ),
        migrations.AddIndex(
            model_name="moment",
            index=models.Index(
                fields=["revision", "probability", "id"], name="soundsearch_moment_review"
            ),
        ),
    ]
