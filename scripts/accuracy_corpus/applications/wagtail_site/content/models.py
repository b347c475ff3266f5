from django.db import models
from wagtail.fields import RichTextField
from wagtail.models import Page


class Article(Page):
    intro = models.CharField(max_length=200)
    date = models.DateField(null=True, blank=True)
    body = RichTextField(blank=True)
    image = models.ForeignKey("wagtailimages.Image", models.SET_NULL, "+", null=True, blank=True)

    content_panels = [*Page.content_panels, "intro", "date", "body", "image"]
