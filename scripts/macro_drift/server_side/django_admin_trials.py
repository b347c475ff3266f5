"""Fresh data for Django's admin, and a function for each change: it alters the data, or returns a patch."""

from unittest.mock import patch

from content.models import Team, Ticket
from django.contrib import admin, messages
from django.http import HttpResponseRedirect

TICKETS = admin.site.get_model_admin(Ticket)
LIST = "/admin/content/ticket/"


def add_data(flow, subject, random):
    Ticket.objects.filter(id__lte=random.randrange(12)).delete()
    for _ in range(random.randrange(40)):
        Ticket.objects.create(title=f"Request {random.getrandbits(40):x}")
    for _ in range(random.randrange(5)):
        Team.objects.create(name=f"Squad {random.getrandbits(24):x}")
    if flow == "delete-team":
        Team.objects.create(name=subject)
    elif flow != "add-ticket":
        Ticket.objects.create(title=subject)
    for number in range(random.randrange(3) if flow == "delete-selected" else 0):
        Ticket.objects.create(title=f"{subject} (copy {number})")


def is_done(flow, subject):
    tickets = Ticket.objects.filter(title=subject)
    return {
        "add-ticket": tickets.exists(),
        "mark-urgent": tickets.filter(urgent=True).exists(),
        "delete-selected": not tickets.exists(),
        "delete-team": not Team.objects.filter(name=subject).exists(),
    }[flow]


def instead_of(view, text, when=lambda request: True):
    """The form is not saved. The list comes back, with `text` as a message of success if there is one."""
    original = getattr(TICKETS, view)

    def respond(request, *arguments, **keywords):
        if request.method != "POST" or not when(request):
            return original(request, *arguments, **keywords)
        if text:
            messages.success(request, text)
        return HttpResponseRedirect(LIST)

    return patch.object(TICKETS, view, respond)


def is_confirmation(request):
    return "post" in request.POST


def sent_for_approval(subject):
    return instead_of("changeform_view", f"The ticket “{subject}” was sent for approval.")


def title_taken(subject):
    Ticket.objects.create(title=subject, status="closed")
    return patch("trials.is_done", lambda *_: Ticket.objects.filter(title=subject, status="open").exists())


def saved_untitled(subject):
    def save(request, ticket, *_):
        ticket.title = "Untitled"
        ticket.save()

    return patch.object(TICKETS, "save_model", save)


def view_only(subject):
    return patch.object(TICKETS, "has_change_permission", lambda *_: False)


def dropped_silently(subject):
    return instead_of("changeform_view", None)


def server_error(subject):
    return patch.object(TICKETS, "save_model", side_effect=RuntimeError("The disk is full."))


def none_deleted(subject):
    return instead_of("response_action", "Successfully deleted 0 tickets.", is_confirmation)


def archived_instead(subject):
    return instead_of("response_action", "Successfully archived 1 ticket.", is_confirmation)


def team_in_use(subject):
    Ticket.objects.update(team=Team.objects.get(name=subject))
