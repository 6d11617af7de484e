from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("concepts", "0003_matches")]

    operations = [migrations.DeleteModel("Bucket"), migrations.DeleteModel("DayScores")]
