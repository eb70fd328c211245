from contextlib import suppress
from typing import Any

from django.core.exceptions import ValidationError
from django.db.models import Model
from django.http import QueryDict
from django.utils.translation import gettext
from rest_framework.exceptions import NotAuthenticated
from rest_framework.request import Request
from rest_framework.response import Response

from recommender.feedback import privacy, writes
from recommender.feedback.counts import ItemTally, tallies
from recommender.keys import existing
from recommender.measuring import record_events
from recommender.registry import all_recommenders
from recommender.rest import query
from recommender.rest.base import Endpoint, ModelEndpoint
from recommender.web import guards


class FeedbackEndpoint(ModelEndpoint):
    def answer(self, item: Model) -> Response:
        [tally] = tallies(self.recommender, [self.recommender.key(item)], self.reader).values()
        return Response(_feedback(tally))

    def item_to_judge(self, key: str) -> Model:
        if not writes.may_give_feedback(self.recommender, self.reader):
            raise NotAuthenticated(gettext("Log in to like or rate."))
        self.check_visitors_token()
        self.count_write()
        return self.get_item(key)

    def given_value(self) -> object:
        body: Any = self.request.data
        value = body.get("value")
        if isinstance(body, QueryDict) and isinstance(value, str):
            with suppress(ValueError):
                return value.lower() == "true" if value.lower() in ("true", "false") else float(value)
        return value


class Feedback(FeedbackEndpoint):
    """An item's counts, and the reader's own like and rating."""

    def get(self, request: Request, key: str, **_: str) -> Response:
        return self.answer(self.get_item(key))


class ManyFeedback(ModelEndpoint):
    """The feedback on each of many items. Hidden and unknown ones are left out."""

    def get(self, request: Request, **_: str) -> Response:
        if "ids" not in request.query_params:
            raise ValidationError("ids is required, as in ?ids=1,2,3.")
        keys = query.keys(request.query_params, "ids", self.recommender)
        visible = existing(self.get_queryset(), keys)
        found = tallies(self.recommender, (key for key in keys if key in visible), self.reader)
        return Response({"results": [{"id": key, **_feedback(tally)} for key, tally in found.items()]})


class Like(FeedbackEndpoint):
    """The reader's like, or with `false` their dislike."""

    def put(self, request: Request, key: str, **_: str) -> Response:
        item, value = self.item_to_judge(key), self.given_value()
        if not isinstance(value, bool):
            raise ValidationError(f"value must be true or false, not {value!r:.40}.")
        writes.set_like(self.reader, item, value)
        return self.answer(item)

    def delete(self, request: Request, key: str, **_: str) -> Response:
        item = self.item_to_judge(key)
        writes.set_like(self.reader, item, None)
        return self.answer(item)


class Rating(FeedbackEndpoint):
    """The reader's rating."""

    def put(self, request: Request, key: str, **_: str) -> Response:
        item = self.item_to_judge(key)
        writes.set_rating(self.reader, item, self.given_value())
        return self.answer(item)

    def delete(self, request: Request, key: str, **_: str) -> Response:
        item = self.item_to_judge(key)
        writes.clear_rating(self.reader, item)
        return self.answer(item)


class Read(ModelEndpoint):
    """Records a read, unless it is a crawler's or the reader may not be tracked."""

    def post(self, request: Request, key: str, **_: str) -> Response:
        if writes.may_give_feedback(self.recommender, self.reader):
            self.check_visitors_token()
        self.count_write("reads")
        item = self.get_item(key)
        if not guards.is_robot(request._request):
            writes.record_read(self.reader, item)
        return Response(status=204)


class Events(Endpoint):
    """Counts the entries of lists that were seen and clicked."""

    def post(self, request: Request, **_: str) -> Response:
        if self.reader.identity:
            self.check_visitors_token()
        body = dict(request.data)  # a form's values become lists
        if not guards.is_robot(request._request):
            record_events(self.reader, body.get("seen", ()), body.get("clicked", ()))
        return Response(status=204)


class MyData(Endpoint):
    """Everything that is stored about the reader."""

    def check_permissions(self, request: Request) -> None:
        super().check_permissions(request)
        if not (self.reader.identity or any(each.allow_anonymous for each in all_recommenders())):
            raise NotAuthenticated

    def get(self, request: Request, **_: str) -> Response:
        return Response(privacy.export_reader(self.reader))

    def delete(self, request: Request, **_: str) -> Response:
        self.check_visitors_token()
        self.count_write("erasure")
        privacy.erase_reader(self.reader)
        return Response(status=204)


def _feedback(tally: ItemTally) -> dict[str, Any]:
    return {
        "likes": tally.likes,
        "dislikes": tally.dislikes,
        "rating_count": tally.rating_count,
        "rating_mean": tally.rating_mean,
        "mine": {"like": tally.my_like, "rating": tally.my_rating},
    }
