"""How well each stage classifies (Roma et al., sections 5.2 and 5.3)."""

from collections.abc import Iterator

from classifier.evaluation.findings import Finding
from classifier.evaluation.study import Study
from classifier.taxonomy import OTHER
from classifier.training.fitting import by_kind, environmental


def classification(study: Study) -> Iterator[Finding]:
    """Kinds, events as the paper poses them, and events with `other` as the product uses them."""
    examples = study.examples()
    events = environmental(examples)
    problems = {"kinds": by_kind(examples), "events": events[events.labels != OTHER]}
    if OTHER in events.labels:
        problems["events-and-other"] = events
    for name, problem in problems.items():
        if len(set(problem.labels)) > 1:
            result = study.folding.held_out(problem, study.fit)
            tables = [result.per_class(), result.confusion()]
            yield Finding(name, study.method(problem), result.figures(), tables)
