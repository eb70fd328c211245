"""Small numbers for the site's items and readers, so that feedback holds nothing but numbers."""

from collections.abc import Iterable
from typing import Any, ClassVar, Self

from django.db import models

from recommender.keys import batched, unprepared
from recommender.models.base import KeyField, PrimaryManager


class KeyManager[Row: models.Model](PrimaryManager[Row]):
    def ids(self, keys: Iterable[str], **scope: Any) -> dict[str, int]:
        """The id of each key in the scope (`label=` or `is_visitor=`). Missing ones are made."""
        wanted = list(dict.fromkeys(keys))
        found = self.known_ids(wanted, **scope)
        # Sorted, so that two transactions never wait for each other's rows.
        if missing := sorted(key for key in wanted if key not in found):
            self.bulk_create([self.model(key=key, **scope) for key in missing], batch_size=2000, ignore_conflicts=True)
            found |= self.known_ids(missing, **scope)
        return found

    def known_ids(self, keys: list[str], **scope: Any) -> dict[str, int]:
        rows = self.filter(**scope).values_list("key", "pk")
        return {key: pk for batch in batched(keys) for key, pk in rows.filter(key__in=unprepared(batch))}


class ItemKey(models.Model):
    label = models.CharField(max_length=150)
    key = KeyField()

    objects: ClassVar[KeyManager[Self]] = KeyManager()

    class Meta:
        base_manager_name = "objects"  # `like.item_key` must not ask a replica either
        default_permissions = ()
        constraints = [models.UniqueConstraint(fields=["label", "key"], name="recommender_item_key")]

    def __str__(self) -> str:
        return f"{self.label} {self.key}"


class ReaderKey(models.Model):
    key = KeyField()
    is_visitor = models.BooleanField(default=False)

    objects: ClassVar[KeyManager[Self]] = KeyManager()

    class Meta:
        base_manager_name = "objects"
        default_permissions = ()
        constraints = [models.UniqueConstraint(fields=["key", "is_visitor"], name="recommender_reader_key")]

    def __str__(self) -> str:
        return "a visitor" if self.is_visitor else f"user {self.key}"
