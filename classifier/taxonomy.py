"""The kinds of sound, and Gaver's everyday events by material."""

ENVIRONMENTAL = "environmental"
KINDS = ("speech", "music", ENVIRONMENTAL)

MATERIALS = {
    "solid": ("impact", "scraping", "rolling", "deformation"),
    "liquid": ("drip", "pour", "splash", "ripple"),
    "gas": ("explosion", "whoosh", "wind"),
}
GAVER_EVENTS = tuple(event for events in MATERIALS.values() for event in events)
OTHER = "other"
EVENTS = (*GAVER_EVENTS, OTHER)

# A label is the most specific name for a sound: its event if it is environmental, else its kind.
LABELS = (*EVENTS, "speech", "music")
CLASS_NAMES = (*LABELS, *MATERIALS, ENVIRONMENTAL)


def kind_of(label: str) -> str:
    return label if label in KINDS else ENVIRONMENTAL


def event_of(label: str) -> str | None:
    return None if label in KINDS else label


def material_of(label: str) -> str | None:
    return next((name for name, events in MATERIALS.items() if label in events), None)


def labels_in(name: str) -> tuple[str, ...]:
    """The labels that a label, a material or a kind covers."""
    if name == ENVIRONMENTAL:
        return EVENTS
    return MATERIALS.get(name, (name,))
