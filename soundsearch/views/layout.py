"""Fit the app's pages into the host's."""

from django.template.loader import select_template

from soundsearch.conf import options


def base_template() -> str:
    """The one that the site names, else its `base.html`, else a bare page of the app's own."""
    chosen = options().BASE_TEMPLATE
    template = select_template([chosen] if chosen else ["base.html", "soundsearch/standalone.html"])
    return str(template.origin.template_name)  # type: ignore[attr-defined]
