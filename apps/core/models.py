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
