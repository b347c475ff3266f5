from content.models import Team, Ticket

for name in ("Billing", "Platform", "Support"):
    Team.objects.create(name=name)
# Titles that sound like refusals, and are only content.
for number in range(1, 6):
    for title in ("Error on checkout", "Upload failed", "Invalid password accepted"):
        Ticket.objects.create(title=f"{title} {number}")
