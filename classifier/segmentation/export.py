"""Write moments for other programs."""

import csv
import io
import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any
from xml.etree import ElementTree

from classifier.segmentation.moments import Moment
from classifier.taxonomy import GAVER_EVENTS

_COLUMNS = ("start", "end", "event", "probability")


@dataclass(frozen=True)
class Format:
    suffix: str
    media_type: str
    write: Callable[[Sequence[Moment], int], str]
    """Takes the moments, and the sample rate of their recording."""


def record(moment: Moment) -> dict[str, Any]:
    return {name: getattr(moment, name) for name in _COLUMNS}


def _json(moments: Sequence[Moment], rate: int) -> str:
    return json.dumps(list(map(record, moments)), indent=1) + "\n"


def _csv(moments: Sequence[Moment], rate: int) -> str:
    text = io.StringIO()
    writer = csv.DictWriter(text, _COLUMNS, lineterminator="\n")
    writer.writeheader()
    writer.writerows(map(record, moments))
    return text.getvalue()


def _audacity(moments: Sequence[Moment], rate: int) -> str:
    return "".join(f"{m.start:.6f}\t{m.end:.6f}\t{m.event}\n" for m in moments)


def _sonic_visualiser(moments: Sequence[Moment], rate: int) -> str:
    """A region layer. Times are in sample frames, and a region's value picks its row."""

    def add(parent: ElementTree.Element, tag: str, **attributes: object) -> ElementTree.Element:
        return ElementTree.SubElement(parent, tag, {k: str(v) for k, v in attributes.items()})

    root = ElementTree.Element("sv")
    data = add(root, "data")
    shape = {"type": "sparse", "subtype": "region", "dimensions": 3, "resolution": 1}
    add(
        data, "model", id=1, name="Moments", sampleRate=rate, notifyOnAdd="true", dataset=0, **shape
    )
    points = add(data, "dataset", id=0, dimensions=3)
    for moment in moments:
        frame, value = round(moment.start * rate), GAVER_EVENTS.index(moment.event)
        duration = round(moment.end * rate) - frame
        add(points, "point", frame=frame, value=value, duration=duration, label=moment.event)
    add(add(root, "display"), "layer", id=2, type="regions", name="Moments", model=1)
    ElementTree.indent(root)
    head = '<?xml version="1.0" encoding="UTF-8"?>\n<!DOCTYPE sonic-visualiser>\n'
    return f"{head}{ElementTree.tostring(root, 'unicode')}\n"


FORMATS = {
    "json": Format("json", "application/json", _json),
    "csv": Format("csv", "text/csv", _csv),
    "audacity": Format("txt", "text/plain", _audacity),
    "svl": Format("svl", "application/xml", _sonic_visualiser),
}
