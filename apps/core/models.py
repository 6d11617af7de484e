from django.db import models


class JobState(models.Model):
    name = models.CharField(max_length=50, primary_key=True)
    finished_at = models.DateTimeField(null=True)
    succeeded_at = models.DateTimeField(null=True)
    error = models.TextField(blank=True)

    class Meta:
        verbose_name = "job"

    def __str__(self) -> str:
        return self.name


class SetupStep(models.Model):
    """Something that is done once for an installation, and has been."""

    name = models.CharField(max_length=100, primary_key=True)

    def __str__(self) -> str:
        return self.name


class Pepper(models.Model):
    """A single row: the fingerprint of the key pepper that this database was made with."""

    fingerprint = models.BigIntegerField()

    def __str__(self) -> str:
        return "key pepper"


class Secret(models.Model):
    """On PostgreSQL, a secret that the environment does not give, so that every machine has the same."""

    name = models.CharField(max_length=20, primary_key=True, help_text="As in the settings.")
    value = models.TextField()

    def __str__(self) -> str:
        return self.name


class FilePart(models.Model):
    """A piece of a file that every machine can read."""

    folder = models.CharField(max_length=200, help_text="Within the data folder.")
    name = models.CharField(max_length=200, help_text="Within that folder.")
    number = models.IntegerField()
    data = models.BinaryField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["folder", "name", "number"], name="one_file_part")]

    def __str__(self) -> str:
        return f"{self.folder}/{self.name}, part {self.number}"
