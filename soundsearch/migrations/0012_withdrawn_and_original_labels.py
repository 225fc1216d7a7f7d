from typing import Any

from django.db import migrations, models


def mend_classes(apps: Any, schema_editor: Any) -> None:
    model = apps.get_model("soundsearch", "SiteClass")
    classes = model.objects.using(schema_editor.connection.alias)
    # Only publishing gives a class a space.
    classes.filter(published=False).exclude(space="").update(withdrawn=True)
    # The reconcile then gives corrected moments the classes that they had lost.
    classes.filter(published=True).update(applied_up_to=0)


class Migration(migrations.Migration):
    dependencies = [("soundsearch", "0011_reconcile_in_parts")]

    operations = [
        migrations.AddField("siteclass", "withdrawn", models.BooleanField(default=False)),
        migrations.AddField(
            "analysis", "moments_model", models.CharField(blank=True, default="", max_length=16)
        ),
        migrations.AddField(
            "moment", "original_label", models.CharField(blank=True, default="", max_length=16)
        ),
        migrations.AddField(
            "moment", "original_probability", models.FloatField(blank=True, null=True)
        ),
        # The default lets the removal be reversed on a table that has rows.
        migrations.AlterField("queryfile", "address", models.CharField(default="", max_length=64)),
        migrations.RemoveField("queryfile", "address"),
        migrations.RunPython(mend_classes, migrations.RunPython.noop),
    ]
