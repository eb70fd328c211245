"""A letter's absolute links. Their tokens are signed and never expire, since old letters must go on working."""

import json
from functools import lru_cache
from typing import NamedTuple
from urllib.parse import urljoin, urlsplit

from django.core import signing
from django.core.exceptions import ValidationError
from django.urls import NoReverseMatch, reverse
from django.utils.encoding import iri_to_uri
from django.utils.translation import gettext as _

from recommender.conf import options

REMEMBERED_LINKS = 100_000

_to_json = json.JSONEncoder(separators=(",", ":")).encode


class ClickToken(NamedTuple):
    """It names a bucket of readers and an item. It holds no address, so it can lead nowhere but to that item."""

    issue_id: int
    split: str
    arm: str
    bucket: int
    language: str
    item_key: str


class UnsubscribeToken(NamedTuple):
    issue_id: int
    user_key: str


# Changing one would break the links in every letter that has gone out.
SALTS: dict[type, str] = {ClickToken: "recommender.Click", UnsubscribeToken: "recommender.Farewell"}


class Links:
    """Raises `ValidationError`, with the reason, if the site cannot have links in its letters."""

    def __init__(self) -> None:
        base = options().BASE_URL or ""
        if not _is_web_address(base):
            hint = 'RECOMMENDER = {"BASE_URL": "https://example.com"}'
            raise ValidationError(_("Letters need absolute links. Set %(hint)s.") % {"hint": hint}, code="base_url")
        self.base = iri_to_uri(base)
        self._click, self._unsubscribe = self._route("letter_click"), self._route("unsubscribe")
        self._signers = {kind: _signer(kind) for kind in SALTS}
        self.click = lru_cache(REMEMBERED_LINKS)(self._click_link)

    def absolute(self, url: str) -> str:
        """Empty for anything but a web address, since an item's may be a user's text."""
        whole = urljoin(self.base, iri_to_uri(url))
        return whole if _is_web_address(whole) else ""

    def unsubscribe(self, fields: UnsubscribeToken) -> str:
        return f"{self._unsubscribe}{self._signed(fields)}/"

    def _click_link(self, click: ClickToken) -> str:
        return f"{self._click}{self._signed(click)}/"

    def _signed(self, fields: ClickToken | UnsubscribeToken) -> str:
        """What `sign_object` gives, without making an encoder each time."""
        return self._signers[type(fields)].sign(signing.b64_encode(_to_json(fields).encode()).decode())

    def _route(self, name: str) -> str:
        """The address less its token. Reversing it for each reader would take longer than choosing their items."""
        try:
            url = self.absolute(reverse(f"recommender:{name}", args=["token"]))
        except NoReverseMatch as error:
            hint = 'path("recommender/", include("recommender.urls"))'
            message = _("Letters need an unsubscribe link. Add %(hint)s to urlpatterns.") % {"hint": hint}
            raise ValidationError(message, code="urls") from error
        return url.removesuffix("token/").replace(",", "%2C")  # so that it is one cell of a CSV file as it stands


def read_token[Token: (ClickToken, UnsubscribeToken)](kind: type[Token], token: str) -> Token | None:
    """The fields of a token that this site signed for this purpose."""
    try:
        return kind(*_signer(kind).unsign_object(token))
    except signing.BadSignature:
        return None


def _signer(kind: type) -> signing.Signer:
    return signing.Signer(sep=".", salt=SALTS[kind])


def _is_web_address(url: str) -> bool:
    parts = urlsplit(url)
    return parts.scheme in ("http", "https") and bool(parts.netloc)
