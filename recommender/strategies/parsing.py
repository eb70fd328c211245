"""A strategy from the command line, such as "UserKNN k=5 similarity=jaccard"."""

import re
import shlex
from contextlib import suppress
from dataclasses import fields
from datetime import timedelta
from inspect import getmembers, isabstract, isclass

from django.core.exceptions import ValidationError
from django.utils.module_loading import import_string

from recommender import strategies
from recommender.strategies import Strategy

CLASSES = {name.lower(): each for name, each in getmembers(strategies, isclass) if not isabstract(each)}
UNITS = {"s": "seconds", "m": "minutes", "h": "hours", "d": "days", "w": "weeks"}
CONSTANTS = {"none": None, "true": True, "false": False}


def parse_strategy(text: str) -> Strategy:
    """A class of ours by name, or the site's own by its dotted path, and then its settings."""
    try:
        name, *words = shlex.split(text) or [""]
        chosen = _class(name)
        known = [field.name for field in fields(chosen)]
        settings = {}
        for word in words:
            setting, has_value, value = word.partition("=")
            if not has_value or setting not in known:
                raise ValueError(f"{word!r:.80} is not SETTING=VALUE. Its settings are: {', '.join(known) or 'none'}.")
            settings[setting] = _value(value.rstrip(","))
        return chosen(**settings)
    except (ValueError, TypeError, OverflowError, ImportError) as error:
        raise ValidationError(f"--strategy {text!r:.200}: {error}", code="strategy") from error


def _class(name: str) -> type[Strategy]:
    found = import_string(name) if "." in name else CLASSES.get(name.lower())
    if not (isinstance(found, type) and issubclass(found, Strategy)):
        names = ", ".join(each.__name__ for each in CLASSES.values())
        raise ValueError(f"Start with one of {names}, or the dotted path of your own Strategy.")
    return found


def _value(text: str) -> object:
    if duration := re.fullmatch(r"(\d+(?:\.\d+)?)([smhdw])", text):
        return timedelta(**{UNITS[duration[2]]: float(duration[1])})
    for number in (int, float):
        with suppress(ValueError):
            return number(text)
    return CONSTANTS.get(text.lower(), text)
