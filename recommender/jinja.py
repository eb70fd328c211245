"""The tags as Jinja2 functions. Add "recommender.jinja.RecommenderExtension" to the environment's extensions."""

import copy
from collections.abc import Callable
from typing import Any

from jinja2 import Environment, Undefined, nodes, pass_context
from jinja2.compiler import CodeGenerator, Frame
from jinja2.ext import Extension
from jinja2.runtime import Context


class RecommenderExtension(Extension):
    def __init__(self, environment: Environment) -> None:
        from recommender.pages.tags import assets
        from recommender.pages.widgets import KINDS

        super().__init__(environment)
        environment.globals.update({kind: _function(kind) for kind in KINDS}, recommender_assets=assets)
        if not issubclass(generator := environment.code_generator_class, _NamedLoops):
            environment.code_generator_class = type(generator.__name__, (_NamedLoops, generator), {})


class _NamedLoops(CodeGenerator):
    """Keeps what a loop runs over in a variable, where its first button can find the items of the others."""

    def visit_For(self, node: nodes.For, frame: Frame) -> None:
        variable = object.__new__(nodes.InternalName)  # as the parser makes them
        nodes.Node.__init__(variable, self.temporary_identifier(), lineno=node.lineno)
        self.writeline(f"{variable.name} = ", node)
        self.visit(node.iter, frame)
        loop = copy.copy(node)
        loop.iter = variable
        super().visit_For(loop, frame)


def _function(kind: str) -> Callable[..., Any]:
    from recommender.pages import surroundings, tags
    from recommender.pages.rendering import PAGE_VARIABLE
    from recommender.pages.widgets import LISTS

    @pass_context
    def tag(context: Context, subject: Any, /, **given: Any) -> Any:
        place = tags.Place(context.get("request"), surroundings.jinja_memory(), context.get(PAGE_VARIABLE))
        given |= {name: None if name in tags.OPTIONAL else "" for name in given if isinstance(given[name], Undefined)}
        as_list = kind in LISTS and bool(given.pop("as_list", False))
        return tags.run_tag(kind, place, subject, given, as_list=as_list)

    return tag
