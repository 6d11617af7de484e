from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("core", "0002_named_state")]

    operations = [migrations.DeleteModel(name="Marker")]
