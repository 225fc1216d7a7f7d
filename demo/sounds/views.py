from django.contrib.auth.decorators import login_required
from django.core.paginator import Paginator
from django.db import transaction
from django.db.models import F
from django.http import FileResponse, HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render

from demo.sounds.forms import UploadForm
from demo.sounds.models import Sound, visible_to
from demo.sounds.serving import audio_response, opened


def home(request: HttpRequest, tag: str | None = None) -> HttpResponse:
    sounds = visible_to(request.user).order_by("-pk")
    page = Paginator(sounds.filter(tags__name=tag) if tag else sounds, 20)
    context = {"page": page.get_page(request.GET.get("page")), "tag": tag}
    return render(request, "sounds/home.html", context)


def sound_page(request: HttpRequest, pk: int) -> HttpResponse:
    sound = get_object_or_404(visible_to(request.user), pk=pk)
    return render(request, "sounds/sound.html", {"sound": sound})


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
