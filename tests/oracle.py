"""What an engine must answer, worked out item by item from the database's rows."""

import json
import math
from collections import Counter

from classifier.taxonomy import labels_in
from soundsearch.conf import options
from soundsearch.engines import conditions as c
from soundsearch.engines import schema
from soundsearch.models import Entry, Moment


def items():
    found = []
    for entry in Entry.objects.all():
        shared = json.loads(entry.facts) | {"entry": entry.pk, "downloads": entry.downloads}
        shared |= {name: getattr(entry, name).split() for name in (*schema.TEXT, schema.WORDS)}
        for row in (entry, *Moment.objects.filter(entry=entry, rank__isnull=False)):
            is_moment = row is not entry
            own = {name: getattr(row, name) for name in ("label", "probability", "duration")}
            own["id"], own["moment"] = -row.pk if is_moment else row.pk, is_moment
            own["likely"] = not is_moment or row.probability >= options().MOMENT_THRESHOLD
            found.append(shared | own)
    return found


def matches(item, condition):
    match condition:
        case c.Has(field, values):
            return any(value in item[field] for value in values)
        case c.Phrase(field, values):
            own = item[field]
            return any(tuple(own[n : n + len(values)]) == values for n in range(len(own)))
        case c.Prefix(field, start):
            return any(value.startswith(start) for value in item[field])
        case c.Range(field, low, high):
            return item[field] is not None and low <= item[field] <= high
        case c.Flag(name):
            return item[name]
        case c.Labels(labels):
            return item["label"] in labels
        case c.Among(mask):
            return item["entry"] in mask.nonzero()[0]
        case c.Scored(ids):
            return item["id"] in ids
        case c.Not(part):
            return not matches(item, part)
    join = all if isinstance(condition, c.All) else any
    return join(matches(item, part) for part in condition.parts)


def worth(item, part):
    if isinstance(part, c.Scored):
        return dict(zip(part.ids, part.scores, strict=True)).get(item["id"], 0)
    return part.weight * matches(item, part.when) * ((item[part.times] or 0) if part.times else 1)


def top(found, order):
    def keys(item):
        return *(math.fsum(worth(item, part) for part in key) for key in order), item["id"]

    return [item["id"] for item in sorted(found, key=keys, reverse=True)]


def count(found):
    sizes = Counter(item["entry"] for item in found)
    return sum(min(size, schema.RESULTS_A_RECORDING) for size in sizes.values())


def by_value(found, field):
    values = {value for item in found for value in item[field]}
    return {value: count([item for item in found if value in item[field]]) for value in values}


def by_class(found, names):
    counts = {n: count([item for item in found if item["label"] in labels_in(n)]) for n in names}
    return {name: number for name, number in counts.items() if number}
