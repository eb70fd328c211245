import pytest

from tests.newsletter.postbox import postbox
from tests.site.models import User


@pytest.fixture(autouse=True)
def newsletter(planted, declare, settings):
    """Readers 0 to 5 of the planted site subscribe."""
    settings.RECOMMENDER = {"BASE_URL": "https://example.com"}
    return declare(get_subscribers=lambda self: User.objects.filter(pk__lt=6).order_by("pk"))


@pytest.fixture
def smtp(settings):
    with postbox() as box:
        for name, value in box.settings.items():
            setattr(settings, name, value)
        yield box
