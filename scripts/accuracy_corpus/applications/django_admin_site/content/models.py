from django.db import models


class Team(models.Model):
    name = models.CharField(max_length=50, unique=True)

    def __str__(self) -> str:
        return self.name


class Ticket(models.Model):
    title = models.CharField(max_length=100, unique=True)
    status = models.CharField(max_length=10, choices=[("open", "Open"), ("closed", "Closed")], default="open")
    team = models.ForeignKey(Team, models.PROTECT, null=True, blank=True)
    due = models.DateField(null=True, blank=True)
    urgent = models.BooleanField(default=False)

    def __str__(self) -> str:
        return self.title
