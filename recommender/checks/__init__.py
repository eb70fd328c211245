"""System checks. None of them makes a query."""

from typing import Any

from django.core.checks import CheckMessage

from recommender.checks.declarations import check_declaration
from recommender.checks.site import check_options, check_wiring
from recommender.registry import all_recommenders


def check_everything(**_: Any) -> list[CheckMessage]:
    declared = [message for recommender in all_recommenders() for message in check_declaration(recommender)]
    return [*check_options(), *check_wiring(), *declared]
