from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("soundsearch", "0012_withdrawn_and_original_labels")]

    operations = [migrations.AddField("change", "is_count", models.BooleanField(null=True))]
