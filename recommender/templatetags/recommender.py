from typing import Any

from django import template
from django.template.base import FilterExpression, Parser, Token, token_kwargs

from recommender.pages import tags
from recommender.pages.rendering import PAGE_VARIABLE
from recommender.pages.widgets import KINDS, LISTS

register = template.Library()
register.simple_tag(tags.assets, name="recommender_assets")


class WidgetNode(template.Node):
    def __init__(self, kind: str, subject: FilterExpression, given: dict[str, Any], target: str | None) -> None:
        self.kind, self.subject, self.given, self.target = kind, subject, given, target

    def render(self, context: template.Context) -> str:
        place = tags.Place(
            given_request=getattr(context, "request", None) or context.get("request"),
            # The first dict is the context's own, and the second the outermost template's.
            memory=context.render_context.dicts[:2][-1],
            outer=context.get(PAGE_VARIABLE),
        )
        given = {
            name: value.resolve(context, ignore_failures=name in tags.OPTIONAL) for name, value in self.given.items()
        }
        result = tags.run_tag(self.kind, place, self.subject.resolve(context), given, as_list=bool(self.target))
        if self.target:
            context[self.target] = result
        return "" if self.target else result


def parse_widget(parser: Parser, token: Token) -> WidgetNode:
    kind, *words = token.split_contents()
    target = None
    if kind in LISTS and words[-2:-1] == ["as"]:
        *words, _, target = words
    if not words:
        raise template.TemplateSyntaxError(f"{kind} needs {'a model' if kind == 'recommendations' else 'an item'}.")
    subject = parser.compile_filter(words.pop(0))
    given = token_kwargs(words, parser)
    if words:
        raise template.TemplateSyntaxError(f"{kind} takes name=value after its first argument, not {words[0]!r}.")
    if "deferred" in given and given["deferred"].token == "True" and (target or "within" in given):
        raise template.TemplateSyntaxError(tags.CANNOT_DEFER % f"A list with `{'as' if target else 'within'}`")
    return WidgetNode(kind, subject, given, target)


for name in KINDS:
    register.tag(name, parse_widget)
