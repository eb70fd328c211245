from dataclasses import replace
from typing import Any

from django.contrib.auth import get_user_model
from django.utils import translation
from rest_framework.request import Request
from rest_framework.response import Response

from recommender import shortcuts
from recommender.keys import key_of
from recommender.rest import query
from recommender.rest.base import ModelEndpoint
from recommender.web.entries import Entry, harmless_url, list_entries


class ListEndpoint(ModelEndpoint):
    def answer(self, placement: str, **anchor: str) -> Response:
        """`anchor` is the key that the list is `near` or `similar_to`, if any."""
        given = self.request.query_params
        self.reader = replace(self.reader, language=query.language(given, self.reader.language))
        with translation.override(self.reader.language):
            entries = list_entries(
                self.recommenders,
                self.reader,
                n=query.length(given),
                placement=placement,
                strategy=given.get("strategy") or None,
                filters=query.filters(given, self.recommenders),
                exclude={self.recommender.label: query.keys(given, "exclude", self.recommender)},
                **{name: self.get_item(key) for name, key in anchor.items() if key},
            )
            results = list(map(_result, entries))
            self._add_items(entries, results)
        return Response({"results": results})

    def _add_items(self, entries: list[Entry], results: list[dict[str, Any]]) -> None:
        context = {"request": self.request, "view": self}
        for recommender in self.recommenders:
            if recommender.serializer_class:
                places = [at for at, entry in enumerate(entries) if entry.model == recommender.label]
                items = [entries[at].item for at in places]
                data = recommender.serializer_class(items, many=True, context=context).data
                for at, item in zip(places, data, strict=True):
                    results[at]["item"] = item


class Recommendations(ListEndpoint):
    """What the reader should read next."""

    def labels(self) -> list[str]:
        return [*super().labels(), *query.values(self.request.query_params, "also")]

    def get(self, request: Request, **_: str) -> Response:
        return self.answer("api", near=request.query_params.get("near", ""))


class Similar(ListEndpoint):
    """Items like this one."""

    def get(self, request: Request, key: str, **_: str) -> Response:
        return self.answer("api-similar", similar_to=key)


class SimilarUsers(ModelEndpoint):
    """The discoverable users whose likes and ratings are closest to the reader's."""

    def get(self, request: Request, **_: str) -> Response:
        n, discoverable = query.length(request.query_params), self.recommender.get_discoverable_users(self.reader)
        results, users = [], get_user_model()
        if discoverable is None:  # to `within`, that would mean everyone
            discoverable = users._default_manager.none()
        for found in shortcuts.similar_users(self.reader, self.recommender.model, n, within=discoverable):
            user = found.item
            url = harmless_url(user.get_absolute_url()) if hasattr(user, "get_absolute_url") else ""
            names = users._meta.label_lower, key_of(user, users), str(user), url
            results.append(_result(Entry(user, found.score, found.reason, found.strategy, *names)))
        return Response({"results": results})


def _result(entry: Entry) -> dict[str, Any]:
    return {
        "model": entry.model,
        "id": entry.id,
        "title": str(entry.title),
        "url": entry.url,
        "score": entry.score,
        "reason": {"code": entry.reason.code, "text": str(entry.reason)},
        "token": entry.token,
    }
