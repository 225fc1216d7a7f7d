from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("soundsearch", "0010_review_indexes")]

    operations = [
        migrations.AddField(
            model_name="sweep", name="left", field=models.BigIntegerField(default=0)
        ),
    ]
