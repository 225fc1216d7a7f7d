from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("soundsearch", "0003_corrections_follow_audio")]
    # The table keeps its name, so that a web process that has not been restarted still finds it.
    operations = [
        migrations.AlterModelTable("Example", "soundsearch_example"),
        migrations.RenameModel("Example", "QueryFile"),
    ]
