import django.db.models.deletion
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("soundsearch", "0007_excerpts"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="ReviewPage",
            fields=[],
            options={
                "verbose_name": "review sounds",
                "verbose_name_plural": "review sounds",
                "proxy": True,
                "default_permissions": (),
                "indexes": [],
                "constraints": [],
            },
            bases=("soundsearch.sweep",),
        ),
        migrations.CreateModel(
            name="StatusPage",
            fields=[],
            options={
                "verbose_name": "status",
                "verbose_name_plural": "status",
                "proxy": True,
                "default_permissions": (),
                "indexes": [],
                "constraints": [],
            },
            bases=("soundsearch.sweep",),
        ),
        migrations.AlterModelOptions(
            name="correction",
            options={
                "default_permissions": (),
                "verbose_name": "correction",
                "verbose_name_plural": "history",
            },
        ),
        migrations.AlterModelOptions(
            name="entry",
            options={
                "default_permissions": (),
                "permissions": (("relabel", "Can relabel sounds and retrain the model"),),
                "verbose_name": "sound",
                "verbose_name_plural": "sounds",
            },
        ),
        migrations.RemoveConstraint(
            model_name="correction",
            name="soundsearch_one_correction_in_force",
        ),
        migrations.RemoveField(
            model_name="siteclass",
            name="prior",
        ),
        migrations.RemoveField(
            model_name="siteclass",
            name="weights",
        ),
        migrations.AddField(
            model_name="correction",
            name="site_class",
            field=models.ForeignKey(
                blank=True,
                null=True,
                on_delete=django.db.models.deletion.PROTECT,
                to="soundsearch.siteclass",
            ),
        ),
        migrations.AddField(
            model_name="sweep",
            name="totals",
            field=models.JSONField(default=dict),
        ),
        migrations.AlterField(
            model_name="correction",
            name="action",
            field=models.CharField(
                choices=[
                    ("relabel", "relabelled"),
                    ("confirm", "confirmed"),
                    ("reject", "rejected"),
                    ("answer", "answered"),
                    ("undo", "undone"),
                    ("replaced", "audio replaced"),
                    ("restored", "audio restored"),
                ],
                max_length=8,
                verbose_name="change",
            ),
        ),
        migrations.AddConstraint(
            model_name="correction",
            constraint=models.UniqueConstraint(
                condition=models.Q(("active", True), ("site_class", None), ("start", None)),
                fields=("entry",),
                name="soundsearch_one_correction_in_force",
            ),
        ),
        migrations.AddConstraint(
            model_name="correction",
            constraint=models.UniqueConstraint(
                condition=models.Q(("active", True)),
                fields=("entry", "site_class"),
                name="soundsearch_one_answer_in_force",
            ),
        ),
    ]
