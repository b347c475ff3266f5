"""Runs inside the application. It sets up a trial, and keeps the trial's patch in force until the next one."""

from contextlib import ExitStack
from random import Random

from django.http import JsonResponse

patches = ExitStack()


def trial_middleware(get_response):
    import trials

    def handle(request):
        if not request.path.startswith("/trial/"):
            return get_response(request)
        flow, subject, change = (request.GET[key] for key in ("flow", "subject", "change"))
        if request.path == "/trial/done":
            return JsonResponse(trials.is_done(flow, subject), safe=False)
        patches.close()
        trials.add_data(flow, subject, Random(int(request.GET["seed"])))
        if change and (patch := getattr(trials, change.replace("-", "_"))(subject)):
            patches.enter_context(patch)
        return JsonResponse(True, safe=False)

    return handle
