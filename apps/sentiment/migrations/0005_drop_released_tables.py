from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("sentiment", "0004_convert_series")]
    operations = [migrations.DeleteModel("ReleasedMention"), migrations.DeleteModel("ReleasedRevision")]
