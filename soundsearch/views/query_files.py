from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils.translation import gettext as _
from django.views.decorators.csrf import csrf_protect

from soundsearch.query_files import senders, storage
from soundsearch.views.links import Links, page_parameters
from soundsearch.views.search import results_page


@csrf_protect
def send_example(request: HttpRequest) -> HttpResponse:
    """Takes a dropped file, and goes on to the same search with that file as its example."""
    parameters = page_parameters(request.GET)
    links = Links(parameters)
    if request.method != "POST":
        return redirect(links.to())
    if (file := request.FILES.get("file")) is None:
        return results_page(request, parameters, _("Choose an audio file to search by."), 400)
    try:
        example = storage.submit(file, request)
    except storage.Refused as error:
        return results_page(request, parameters, str(error), error.status)
    response = redirect(links.by_example(example=example.pk))
    senders.remember_sender(request, response)
    return response
