"""The API's description for drf-spectacular. Only a site that has that app imports this module."""

from typing import Any

from drf_spectacular.extensions import OpenApiViewExtension
from drf_spectacular.utils import OpenApiParameter, OpenApiResponse, extend_schema, extend_schema_view
from rest_framework import serializers

from recommender.measuring import MAX_TOKENS
from recommender.registry import all_recommenders
from recommender.rest import feedback, lists
from recommender.rest.base import Endpoint, ModelEndpoint
from recommender.rest.query import DEFAULT_LENGTH
from recommender.web.guards import MAX_IDS, MAX_LENGTH


def _shape(name: str, **fields: Any) -> Any:
    return type(f"Recommender{name}Serializer", (serializers.Serializer,), fields)


def _feedback_fields() -> dict[str, Any]:
    counts = {name: serializers.IntegerField() for name in ("likes", "dislikes", "rating_count")}
    return {**counts, "rating_mean": serializers.FloatField(allow_null=True), "mine": Mine()}


def _texts(*names: str) -> dict[str, Any]:
    return {name: serializers.CharField(allow_blank=True) for name in names}


def _tokens() -> Any:
    return serializers.ListField(child=serializers.CharField(), max_length=MAX_TOKENS, required=False)


Mine = _shape("Mine", like=serializers.BooleanField(allow_null=True), rating=serializers.FloatField(allow_null=True))
Feedback = _shape("Feedback", **_feedback_fields())
ItemFeedback = _shape("ItemFeedback", **_texts("id"), **_feedback_fields())
Result = _shape(
    "Result",
    **_texts("model", "id", "title", "url", "token"),
    score=serializers.FloatField(),
    reason=_shape("Reason", **_texts("code", "text"))(),
    item=serializers.JSONField(required=False, help_text="The output of the Recommender's serializer_class."),
)
Results = _shape("Results", results=Result(many=True))
ManyFeedback = _shape("ManyFeedback", results=ItemFeedback(many=True))
Export = _shape(
    "Export", **{name: serializers.ListField(child=serializers.DictField()) for name in ("likes", "ratings", "reads")}
)
LikeBody = _shape("Like", value=serializers.BooleanField())
RatingBody = _shape("Rating", value=serializers.FloatField())
EventsBody = _shape("Events", seen=_tokens(), clicked=_tokens())
Error = _shape("Error", **_texts("detail"))

ERRORS = {
    400: "A bad value.",
    401: "A login is needed.",
    403: "A login, a permission or the CSRF token is missing.",
    404: "The model or the item is unknown or hidden.",
    413: "The body is too large.",
    415: "The body is neither JSON nor a form.",
    429: "Too many requests.",
}
# For each view and method: the operation's name, its query parameters, its body and its answer.
OPERATIONS: dict[type[Endpoint], dict[str, tuple[str, str, Any, Any]]] = {
    lists.Recommendations: {"get": ("recommendations", "n near exclude strategy language also filters", None, Results)},
    lists.Similar: {"get": ("similar", "key n exclude strategy language filters", None, Results)},
    lists.SimilarUsers: {"get": ("similar_users", "n", None, Results)},
    feedback.Feedback: {"get": ("feedback", "key", None, Feedback)},
    feedback.ManyFeedback: {"get": ("many_feedback", "ids", None, ManyFeedback)},
    feedback.Like: {"put": ("like", "key", LikeBody, Feedback), "delete": ("unlike", "key", None, Feedback)},
    feedback.Rating: {"put": ("rate", "key", RatingBody, Feedback), "delete": ("unrate", "key", None, Feedback)},
    feedback.Read: {"post": ("read", "key", None, None)},
    feedback.Events: {"post": ("events", "", EventsBody, None)},
    feedback.MyData: {"get": ("export", "", None, Export), "delete": ("erase", "", None, None)},
}


def _parameters() -> dict[str, list[OpenApiParameter]]:
    recommenders = all_recommenders()
    labels = [each.label for each in recommenders]
    strategies = sorted({name for each in recommenders for name in each.all_strategies()})
    filters = sorted({name for each in recommenders for name in each.filter_fields})
    length = {"type": "integer", "minimum": 1, "maximum": MAX_LENGTH, "default": DEFAULT_LENGTH}
    ids = {"type": "array", "items": {"type": "string"}, "maxItems": MAX_IDS}
    single = [
        OpenApiParameter("model", str, "path", enum=labels),
        OpenApiParameter("key", str, "path", description="The item's primary key."),
        OpenApiParameter("n", length),
        OpenApiParameter("near", description="The id of the item on the page."),
        OpenApiParameter("exclude", ids, explode=True),
        OpenApiParameter("ids", ids, required=True, explode=True),
        OpenApiParameter("strategy", enum=strategies),
        OpenApiParameter("language", description="One of the site's languages."),
        OpenApiParameter("also", enum=labels, many=True, explode=True, description="Other models to mix in."),
    ]
    return {each.name: [each] for each in single} | {"filters": list(map(OpenApiParameter, filters))}


class Described(OpenApiViewExtension):  # type: ignore[no-untyped-call]
    target_class = Endpoint
    match_subclasses = True

    def view_replacement(self) -> Any:
        view, parameters = self.target, _parameters()
        errors = {status: OpenApiResponse(Error, text) for status, text in ERRORS.items()}
        model = parameters["model"] if issubclass(view, ModelEndpoint) else []
        methods = {
            method: extend_schema(
                operation_id=f"recommender_{name}",
                tags=["recommender"],
                parameters=[*model, *(each for word in words.split() for each in parameters[word])],
                request=body and {"application/json": body},
                responses={200 if answer else 204: answer, **errors},
            )
            for method, (name, words, body, answer) in OPERATIONS.get(view, {}).items()
        }
        return extend_schema_view(**methods)(type(view.__name__, (view,), {"__doc__": view.__doc__}))
