"""Checks on a site's `Recommender`."""

import inspect
from collections.abc import Iterator, Mapping
from contextlib import suppress
from decimal import Decimal
from difflib import get_close_matches
from numbers import Real
from typing import Any

from django.core import checks
from django.core.exceptions import FieldDoesNotExist, FieldError
from django.db import models

from recommender.checks.hints import suggest
from recommender.feedback.sources import KINDS
from recommender.keys import MAX_KEY_LENGTH
from recommender.registry import Recommender, Source
from recommender.serving.traffic import SAME_PICKS
from recommender.strategies import BASELINES, Strategy

# An id, a message and a hint.
Problems = Iterator[tuple[str, str, str]]

MEMBERS = [name for name in vars(Recommender) if not name.startswith("_")]
LIST_ARGUMENTS = {
    *("reader", "model", "item", "n", "near", "within", "exclude", "strategy"),  # the shortcuts'
    *("template", "deferred", "placement", "heading", "as_list", "also"),  # the tags' and the API's
}


def check_declaration(recommender: Recommender) -> Iterator[checks.CheckMessage]:
    for check in (_members, _keys, _fields, _ratings, _strategies, _sources):
        for code, message, hint in check(recommender):
            level = checks.Warning if code.startswith("W") else checks.Error
            yield level(message, hint, obj=type(recommender).__name__, id=f"recommender.{code}")


def _members(recommender: Recommender) -> Problems:
    if not recommender.overrides("get_queryset"):
        yield "E010", "get_queryset() is missing.", "Define it, and return the items that are published."
    for name in dir(type(recommender)):
        if name.startswith("_") or name in MEMBERS:
            continue
        if meant := get_close_matches(name, MEMBERS, 1, cutoff=0.8):
            # A site may have helpers of its own, but one beside a member that it left unset is probably a slip.
            unset = inspect.getattr_static(recommender, meant[0]) is inspect.getattr_static(Recommender, meant[0])
            if unset:
                hint = f"Did you mean {meant[0]!r}? If not, start its name with an underscore."
                yield "E011", f"{name!r} is not a member of Recommender.", hint
    if not (recommender.overrides("get_url") or hasattr(recommender.model, "get_absolute_url")):
        hint = "Define get_absolute_url() on the model, or get_url(item, request) on its Recommender."
        yield "W010", f"Lists of {recommender.model._meta.label} will have no links.", hint


def _keys(recommender: Recommender) -> Problems:
    pk = recommender.model._meta.pk
    if isinstance(pk, models.CompositePrimaryKey | models.BinaryField) or (pk.max_length or 0) > MAX_KEY_LENGTH:
        hint = f"Use an integer, a UUID, or text of at most {MAX_KEY_LENGTH} characters."
        yield "E012", f"The primary key of {recommender.model._meta.label} is not supported.", hint


def _fields(recommender: Recommender) -> Problems:
    rows = recommender.model._base_manager.all()
    for member in ("text_fields", "tag_fields", "filter_fields"):
        lookups = getattr(recommender, member)
        if not isinstance(lookups, list | tuple):
            yield "E013", f"{member} must be a list.", f"Write {member} = [{lookups!r}]."
            continue
        for lookup in lookups:
            yield from _lookup(rows, member, lookup)
            if member == "filter_fields" and lookup in LIST_ARGUMENTS:
                yield "E016", f"filter_fields cannot hold {lookup!r}.", "Lists have an argument of that name."
    if recommender.story_field is not None:
        yield from _lookup(rows, "story_field", recommender.story_field)
    if recommender.date_field is not None:
        yield from _lookup(rows, "date_field", recommender.date_field, dated=True)


def _lookup(rows: models.QuerySet[Any], member: str, lookup: object, dated: bool = False) -> Problems:
    try:
        field = rows.query.chain().resolve_ref(str(lookup)).output_field
    except FieldError:
        *path, last = str(lookup).split("__")
        model = rows.model
        for name in path:
            with suppress(FieldDoesNotExist):
                model = model._meta.get_field(name).related_model or model
        hint = suggest(last, (each.name for each in model._meta.get_fields()))
        yield "E014", f"{member} names {lookup!r}, which {rows.model._meta.label} does not have.", hint
    else:
        if dated and not isinstance(field, models.DateField):
            yield "E015", f"{member} names {lookup!r}, which is not a date.", "Name a DateField or a DateTimeField."


def _ratings(recommender: Recommender) -> Problems:
    scale, step = recommender.rating_scale, recommender.rating_step
    is_pair = isinstance(scale, list | tuple) and len(scale) == 2
    if not (is_pair and all(map(_is_number, scale)) and scale[0] < scale[1]):
        yield "E017", f"rating_scale cannot be {scale!r}.", "Give the lowest and the highest rating, such as (1, 5)."
    elif not (_is_number(step) and step > 0 and round(float(scale[1] - scale[0]) / float(step), 6).is_integer()):
        yield "E018", f"rating_step cannot be {step!r}.", "Give a step that divides the scale, such as 1 or 0.5."


def _strategies(recommender: Recommender) -> Problems:
    strategies, traffic = recommender.strategies, recommender.traffic
    hint = 'Give names and instances, such as {"auto": Auto()}.'
    if not (isinstance(strategies, Mapping) and strategies):
        yield "E019", "strategies must be a dict with at least one entry.", hint
        return
    for name, strategy in strategies.items():
        if not (isinstance(name, str) and name and "/" not in name and isinstance(strategy, Strategy)):
            yield "E019", f"strategies cannot hold {name!r}: {strategy!r}.", hint
        elif name == SAME_PICKS or (name in BASELINES and not isinstance(strategy, type(BASELINES[name]))):
            yield "E020", f"The name {name!r} belongs to a baseline.", "Give this strategy another name."
        elif " at 0x" in repr(strategy):
            message = f"The repr of the strategy {name!r} differs between processes, so no build would match it."
            yield "E021", message, "Use plain values as its settings."
    if traffic is None:
        return
    shares = list(traffic.values()) if isinstance(traffic, Mapping) else []
    if not (all(_is_number(share) and share >= 0 for share in shares) and sum(shares) > 0):
        yield "E022", f"traffic cannot be {traffic!r}.", 'Give shares, such as {"auto": 90, "newest": 10}.'
        return
    for name in traffic.keys() - {*recommender.all_strategies(), SAME_PICKS}:
        yield "E023", f"traffic names {name!r}, which is not a strategy.", suggest(name, recommender.all_strategies())


def _sources(recommender: Recommender) -> Problems:
    sources = recommender.sources
    if not (isinstance(sources, list | tuple) and all(isinstance(source, Source) for source in sources)):
        yield "E024", "sources must be a list of Source.", 'Write [Source(queryset, user="...", item="...")].'
        return
    for source in sources:
        if not isinstance(source.queryset, models.QuerySet | models.Manager):
            yield "E024", f"A Source reads a queryset, not {source.queryset!r}.", "Pass Model.objects.all()."
            continue
        if source.kind not in KINDS:
            yield "E025", f"A Source cannot be of the kind {source.kind!r}.", suggest(source.kind, KINDS)
        if source.kind == "rating" and not source.value:
            yield "E026", "A Source of ratings needs their value.", 'Name its field, as in value="score".'
        for name in ("user", "item", "time", "value"):
            if (lookup := getattr(source, name)) is not None:
                yield from _lookup(source.queryset.all(), f"A Source's {name}", lookup, dated=name == "time")


def _is_number(value: Any) -> bool:
    return isinstance(value, Real | Decimal) and not isinstance(value, bool) and abs(float(value)) < float("inf")
