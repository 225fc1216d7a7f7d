from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("soundsearch", "0004_query_file"),
    ]

    operations = [
        migrations.CreateModel(
            name="EncoderReport",
            fields=[
                ("name", models.TextField(primary_key=True, serialize=False)),
                ("key", models.CharField(blank=True, max_length=32)),
                ("space", models.CharField(blank=True, max_length=16)),
                ("problem", models.TextField(blank=True)),
            ],
            options={
                "default_permissions": (),
            },
        ),
        migrations.AddField(
            model_name="analysis",
            name="encoder_features",
            field=models.BinaryField(default=b""),
        ),
        migrations.AddField(
            model_name="analysis",
            name="encoder_key",
            field=models.CharField(blank=True, db_index=True, default="", max_length=32),
        ),
        migrations.AddField(
            model_name="queryfile",
            name="embedding",
            field=models.BinaryField(default=b""),
        ),
        migrations.AddField(
            model_name="queryfile",
            name="embedding_space",
            field=models.CharField(blank=True, default="", max_length=16),
        ),
        migrations.AddField(
            model_name="queryfile",
            name="name",
            field=models.CharField(blank=True, default="", max_length=200),
        ),
        migrations.AddField(
            model_name="vector",
            name="embedding",
            field=models.BinaryField(default=b""),
        ),
        migrations.AddField(
            model_name="vector",
            name="embedding_space",
            field=models.CharField(blank=True, default="", max_length=16),
        ),
    ]
