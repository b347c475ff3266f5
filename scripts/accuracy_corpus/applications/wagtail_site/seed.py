from content.models import Article
from wagtail.models import Page

home = Page.objects.get(depth=2)
for title, intro, body in (
    ("Ferry times", "The winter timetable.", "<p>Boats leave hourly</p>"),
    ("Error in the tide tables", "A correction.", ""),
):
    article = home.add_child(instance=Article(title=title, intro=intro, body=body, live=False))
    article.save_revision()
