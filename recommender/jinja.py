"""The tags as Jinja2 functions. Add "recommender.jinja.RecommenderExtension" to the environment's extensions."""

from collections.abc import Callable
from typing import Any

from jinja2 import Environment, Undefined, pass_context
from jinja2.ext import Extension
from jinja2.runtime import Context


class RecommenderExtension(Extension):
    def __init__(self, environment: Environment) -> None:
        from recommender.pages.tags import assets
        from recommender.pages.widgets import KINDS

        super().__init__(environment)
        environment.globals.update({kind: _function(kind) for kind in KINDS}, recommender_assets=assets)


def _function(kind: str) -> Callable[..., Any]:
    from recommender.pages import tags
    from recommender.pages.rendering import PAGE_VARIABLE
    from recommender.pages.widgets import LISTS

    @pass_context
    def tag(context: Context, subject: Any, /, **given: Any) -> Any:
        request = tags.plain_request(context.get("request"))
        memory = vars(request or context.eval_ctx).setdefault("_recommender_pages", {})
        place = tags.Place(request, memory, context.get(PAGE_VARIABLE))
        given |= {name: None if name in tags.OPTIONAL else "" for name in given if isinstance(given[name], Undefined)}
        as_list = kind in LISTS and bool(given.pop("as_list", False))
        return tags.run_tag(kind, place, subject, given, as_list=as_list)

    return tag
