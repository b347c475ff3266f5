from django.contrib import admin

from .models import Team, Ticket

admin.site.register(Team, search_fields=["name"], ordering=["name"])
admin.site.register(
    Ticket,
    list_display=["title", "status", "urgent"],
    list_filter=["status"],
    list_per_page=10,
    ordering=["id"],
    search_fields=["title"],
    autocomplete_fields=["team"],
)
