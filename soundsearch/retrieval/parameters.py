"""The kinds of search parameter. Each parses a URL's text, and checks the value that it means."""

import math
from collections.abc import Callable, Collection, Sized
from numbers import Integral, Number
from typing import Any

from django import forms
from django.core.exceptions import ValidationError
from django.utils.translation import gettext as _


class Parameter(forms.Field):
    schema_type: type = str

    def __init__(
        self,
        help_text: str,
        label: Any = None,
        *,
        choices: Callable[[], Collection[str]] | None = None,
        valid: tuple[Callable[[Any], bool], Any] | None = None,
    ) -> None:
        """`valid` is a further test of the value, with the message for one that fails it."""
        super().__init__(required=False, label=label, help_text=help_text)
        self.choices, self._valid = choices, valid

    def check(self, value: Any) -> None:
        """Raises `ValidationError`. The Python call and the form both lead here."""
        if self._valid and not self._valid[0](value):
            raise ValidationError(self._valid[1])

    def _check_choices(self, names: Collection[str]) -> None:
        if self.choices and not set(names) <= set(known := self.choices()):
            listed = ", ".join(known) or _("none are declared")
            raise ValidationError(_("Choose one of: {}.").format(listed))


class Reference(Parameter, forms.CharField):
    """In Python, any object may stand for it."""


class Text(Parameter, forms.CharField):
    def to_python(self, value: Any) -> str:
        text = str(super().to_python(value))
        return text.lower() if self.choices else text

    def check(self, value: Any) -> None:
        _require(isinstance(value, str) or (value is None and bool(self.choices)), _("Give text."))
        self._check_choices([value] if value else [])
        super().check(value)


class Flag(Parameter, forms.BooleanField):
    """Reads `0` as false, which a checkbox would not, and leaves a missing flag to its default."""

    schema_type, widget = bool, forms.TextInput

    def clean(self, value: Any) -> bool | None:
        return super().clean(value) if value else None


class Whole(Parameter, forms.IntegerField):
    schema_type = int

    def check(self, value: Any) -> None:
        _require(isinstance(value, Integral), _("Give a whole number."))
        super().check(value)


class Seconds(Parameter, forms.FloatField):
    schema_type: type = float

    def check(self, value: Any) -> None:
        _require(isinstance(value, Number), _("Give a number."))
        super().check(value)


class SecondsOrAny(Seconds):
    schema_type = str

    def clean(self, value: Any) -> Any:
        return math.inf if str(value).lower() == "any" else super().clean(value)


class CommaList(Parameter, forms.CharField):
    def clean(self, value: Any) -> list[str] | None:
        items = None if value is None else super().clean(value).split(",")
        return items and [item.strip() for item in items if item.strip()]

    def check(self, value: Any) -> None:
        # The ids "16" would otherwise be read as sounds 1 and 6.
        _require(isinstance(value, Sized) and not isinstance(value, str | bytes), _("Give a list."))
        self._check_choices(value if self.choices else ())
        super().check(value)


class Repeated(Parameter):
    """It may be given several times. In Python, it is one value or a list."""

    MOST = 50
    widget = forms.MultipleHiddenInput

    def clean(self, value: Any) -> list[str] | None:
        texts = map(forms.CharField(required=False).clean, value) if value else ()
        return list(filter(None, texts)) or None

    def check(self, value: Any) -> None:
        is_few = not isinstance(value, list | tuple | set) or len(value) <= self.MOST
        _require(is_few, _("Give at most %d values.") % self.MOST)


def _require(is_right: bool, message: str) -> None:
    if not is_right:
        raise ValidationError(message)
