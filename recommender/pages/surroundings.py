"""The tags around a widget. The context does not tell of them, but the call stack does, across includes too."""

import copy
import sys
from collections.abc import Iterable, Iterator
from itertools import islice
from types import FrameType
from typing import Any

from django.core.paginator import Page
from django.db.models import Model, QuerySet
from django.template.defaulttags import ForNode
from django.templatetags.cache import CacheNode

from recommender.registry import Recommender
from recommender.serving.results import Recommendation

MOST_LOOKED_AHEAD = 2000
DEEPEST_NESTING = 4


def is_in_cached_fragment() -> bool:
    return any(frame.f_code is CacheNode.render.__code__ or _is_jinja_cache(frame) for frame in _frames())


def _is_jinja_cache(frame: FrameType) -> bool:
    """Jinja2 has no cache of its own. An extension that adds one gets the block to render as `caller`."""
    if "caller" not in frame.f_code.co_varnames:
        return False
    owner: Any = type(frame.f_locals.get("self"))
    return any(base.__module__ == "jinja2.ext" for base in owner.__mro__) and any("cache" in tag for tag in owner.tags)


def jinja_memory() -> dict[Any, Any]:
    """Lasts while the outermost template renders. The context that an imported macro has would outlive the request."""
    roots = [frame for frame in _frames() if frame.f_code.co_name == "root" and "__jinja_template__" in frame.f_globals]
    return vars(roots[-1].f_locals["context"].eval_ctx).setdefault("_recommender_pages", {}) if roots else {}


def _collections() -> Iterator[Any]:
    """What each `{% for %}` around the tag runs over, innermost first. For Jinja2, that is among the variables."""
    for frame in _frames():
        if frame.f_code is ForNode.render.__code__:
            values = frame.f_locals.get("values")
            # A reversed loop holds an iterator, which must not be used up.
            yield list(copy.copy(values)) if isinstance(values, Iterator) else values
        elif "__jinja_template__" in frame.f_globals:
            yield from list(frame.f_locals.values())


def nearby_keys(recommender: Recommender) -> Iterator[str]:
    """The keys of the model's items that the next tags are likely to be given. It makes no query."""
    instances = (instance for each in _collections() for instance in _instances(each, DEEPEST_NESTING))
    items = (each for each in instances if isinstance(each, recommender.model) and each.pk is not None)
    return map(recommender.key, islice(items, MOST_LOOKED_AHEAD))


def _instances(value: Any, depth: int) -> Iterator[Model]:
    # By type(), since isinstance() would wake a lazy object such as the request's user.
    kind = type(value)
    inside: Iterable[Any] = ()
    if issubclass(kind, Model):
        yield value
        inside = [*value._state.fields_cache.values(), *getattr(value, "_prefetched_objects_cache", {}).values()]
    elif issubclass(kind, Recommendation):
        inside = [value.item]
    elif issubclass(kind, QuerySet):
        inside = value._result_cache or ()
    elif issubclass(kind, Page):
        inside = [value.object_list]
    elif issubclass(kind, dict):
        inside = value.values()
    elif issubclass(kind, (list, tuple, set, type({}.values()), type({}.items()))):
        inside = value
    for each in inside if depth else ():
        yield from _instances(each, depth - 1)


def _frames() -> Iterator[FrameType]:
    frame: FrameType | None = sys._getframe(1)
    while frame := frame and frame.f_back:
        yield frame
