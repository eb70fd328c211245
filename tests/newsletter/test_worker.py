from collections import Counter

import pytest

from recommender import tasks
from recommender.models import Delivery
from tests.newsletter.everyone_subscribes import site_settings
from tests.newsletter.letters import run
from tests.newsletter.postbox import STALL
from tests.services import celery_client, celery_worker, redis_server, wait_for
from tests.site.models import User

SUBSCRIBERS = 230  # three chunks


@pytest.mark.django_db(transaction=True)
def test_a_worker_killed_in_mid_send_sends_nothing_twice_and_a_rerun_finishes(smtp, declare):
    User.objects.bulk_create(User(pk=pk, username=pk, email=f"r{pk}@example.com") for pk in range(60, SUBSCRIBERS))
    declare(get_subscribers=lambda self: User.objects.all())
    site = site_settings(smtp)
    smtp.after = {25: STALL}  # the server has this letter, and the worker does not know

    with redis_server() as redis, celery_client(redis.url):
        with celery_worker(redis.url, concurrency=2, **site) as worker:
            tasks.send_newsletter.delay("site.article", "one")
            wait_for(lambda: len(smtp.recipients) >= 25, "some letters")
            worker.signal()
        assert len(smtp.recipients) < SUBSCRIBERS
        unknown = Delivery.objects.filter(state="unknown")
        reported = {f"r{key}@example.com" for key in unknown.values_list("user_key", flat=True)}
        assert len(reported) <= 2  # one for each process
        with celery_worker(redis.url, concurrency=2, **site):
            for _ in range(2):  # as if it were also delivered twice
                tasks.send_newsletter.delay("site.article", "one")
            wait_for(lambda: Delivery.objects.filter(state="sent").count() == SUBSCRIBERS - len(reported), "the rest")

    assert set(Counter(smtp.recipients).values()) == {1}
    assert len(reported | set(smtp.recipients)) == SUBSCRIBERS
    assert smtp.recipients[24] in reported
    assert f"User {User.objects.get(email=smtp.recipients[24]).pk}: fate unknown" in run()
    assert len(set(smtp.peers)) < 12
