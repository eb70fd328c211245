"""Editors' rules, in terms of a stage's rows."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from recommender import clock
from recommender.core.arrays import Ints
from recommender.models import Rule
from recommender.serving.index import ItemIndex

Medium = Literal["pages", "letters"]


@dataclass(frozen=True, slots=True, eq=False)
class Steer:
    rule: Rule
    rows: Ints
    row_set: frozenset[int]


class Steering:
    def __init__(self, rules: Sequence[tuple[Rule, list[str]]], index: ItemIndex) -> None:
        covered = [(rule, index.known_rows(keys)) for rule, keys in rules]
        self.steers = [Steer(rule, rows, frozenset(rows.tolist())) for rule, rows in covered]

    def in_force(self, medium: Medium) -> list[Steer]:
        """The rules that apply now, newest first."""
        now = clock.now() if self.steers else 0
        return [
            steer
            for steer in self.steers
            if (steer.rule.in_pages if medium == "pages" else steer.rule.in_letters)
            and clock.to_seconds(steer.rule.starts) <= now < (clock.to_seconds(steer.rule.ends) or float("inf"))
        ]
