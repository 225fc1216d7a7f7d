from django.contrib.auth.decorators import login_required
from django.core.exceptions import PermissionDenied
from django.core.paginator import Paginator
from django.db import transaction
from django.db.models import F
from django.http import FileResponse, HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from demo.sounds.forms import UploadForm
from demo.sounds.models import Sound, tags_named, visible_to
from demo.sounds.search import searches_to_try
from demo.sounds.serving import audio_response, opened


def home(request: HttpRequest, tag: str | None = None) -> HttpResponse:
    sounds = visible_to(request.user).order_by("-pk")
    page = Paginator(sounds.filter(tags__name__iexact=tag).distinct() if tag else sounds, 20)
    context = {"page": page.get_page(request.GET.get("page")), "tag": tag}
    return render(request, "sounds/home.html", context | {"searches": searches_to_try(request)})


def sound_page(request: HttpRequest, pk: int) -> HttpResponse:
    sound = get_object_or_404(visible_to(request.user), pk=pk)
    context = {"sound": sound, "may_edit": sound.is_editable_by(request.user)}
    return render(request, "sounds/sound.html", context)


@require_POST
def add_tag(request: HttpRequest, pk: int) -> HttpResponse:
    sound = _own(request, pk)
    with transaction.atomic():
        sound.tags.add(*tags_named([request.POST.get("tag", "").replace("\0", "")[:100]]))
    return redirect(sound)


@require_POST
def delete(request: HttpRequest, pk: int) -> HttpResponse:
    """A second click finds the sound gone, which is what it asked for."""
    if visible_to(request.user).filter(pk=pk).exists():
        sound = _own(request, pk)
        sound.delete()
        sound.file.delete(save=False)
    return redirect("home")


def _own(request: HttpRequest, pk: int) -> Sound:
    sound = get_object_or_404(visible_to(request.user), pk=pk)
    if not sound.is_editable_by(request.user):
        raise PermissionDenied
    return sound


@login_required
def upload(request: HttpRequest) -> HttpResponse:
    form = UploadForm(request.POST, request.FILES) if request.method == "POST" else UploadForm()
    if form.is_valid():
        with transaction.atomic():
            return redirect(form.save(request.user))
    return render(request, "sounds/upload.html", {"form": form})


def download(request: HttpRequest, pk: int) -> FileResponse:
    sound = get_object_or_404(visible_to(request.user), pk=pk)
    Sound.objects.filter(pk=pk).update(downloads=F("downloads") + 1)
    return FileResponse(opened(sound.file), as_attachment=True)


def media(request: HttpRequest, name: str) -> HttpResponseBase:
    return audio_response(request, get_object_or_404(visible_to(request.user), file=name).file)
