"""Fresh data for Wagtail, and a function for each change: it alters the data, or returns a patch."""

from datetime import timedelta
from unittest.mock import patch

from content.models import Article
from django.core.exceptions import ValidationError
from django.core.files.images import ImageFile
from django.shortcuts import redirect
from django.test import override_settings
from django.utils import timezone
from wagtail import hooks
from wagtail.admin import messages
from wagtail.admin.views.pages.create import CreateView
from wagtail.images.models import Image
from wagtail.models import Page


def add_data(flow, subject, random):
    titles = [f"Notice {random.getrandbits(32):x}" for _ in range(random.randrange(6))]
    for title in [*titles, *[subject] * (flow == "delete-page")]:
        article = Page.objects.get(depth=2).add_child(instance=Article(title=title, intro="In brief."))
        article.save_revision().publish()


def is_done(flow, subject):
    pages = Page.objects.filter(draft_title=subject)
    return {
        "publish": pages.filter(live=True).exists(),
        "rename-draft": pages.exists(),
        "delete-page": not pages.exists(),
        "upload-image": Image.objects.count() == 1,
    }[flow]


def scheduled(subject):
    original = CreateView.publish_action

    def publish(view):
        view.form.instance.go_live_at = timezone.now() + timedelta(days=7)
        return original(view)

    return patch.object(CreateView, "publish_action", publish)


def kept_as_draft(subject):
    return patch.object(CreateView, "publish_action", CreateView.save_action)


def refused_by_validation(subject):
    return patch.object(Article, "clean", side_effect=ValidationError({"intro": "Name the author."}))


def locked_meanwhile(subject):
    def refuse(request, page):
        if request.method != "POST":
            return None
        messages.error(request, "The page could not be saved as it is locked.")
        return redirect(request.path)

    return hooks.register_temporarily("before_edit_page", refuse)


def unpublished_instead(subject):
    def unpublish(request, page):
        if request.method != "POST":
            return None
        page.unpublish()
        messages.success(request, f"Page '{page.title}' unpublished.")
        return redirect("wagtailadmin_explore", 2)

    return hooks.register_temporarily("before_delete_page", unpublish)


def duplicate_image(subject):
    with open(f"{subject}.png", "rb") as file:
        Image.objects.create(title="Earlier", file=ImageFile(file)).get_file_hash()


def image_too_large(subject):
    return override_settings(WAGTAILIMAGES_MAX_IMAGE_PIXELS=100)
