"""What a tag or the REST API adds to the list itself.

python -m benchmarks.rendering
"""

import time

from benchmarks.site import scratch_site
from benchmarks.timing import race


def main() -> None:
    with scratch_site("sqlite"):
        from django.template import Context, Template
        from django.test import RequestFactory
        from django.urls import resolve

        from recommender import shortcuts
        from tests.site.models import Article
        from tests.site.planted import plant, reader

        plant()
        shortcuts.rebuild(Article)
        request = RequestFactory().get("/recommender/site.article/recommendations/")
        request.user, request.session = reader(1), {}
        tag = Template('{% load recommender %}{% recommendations "site.Article" %}')
        view = resolve(request.path)
        contestants = {
            "`recommend()`": lambda: shortcuts.recommend(request, Article),
            "The tag": lambda: tag.render(Context({"request": request})),
            "The REST view": lambda: view.func(request, **view.kwargs).render(),
        }
        times = race(contestants, 500, time.process_time)
        alone = times["`recommend()`"]
        print("| A list of 10 from | CPU ms | Added | Ratio |\n|---|---:|---:|---:|")
        for name, took in times.items():
            print(f"| {name} | {took * 1000:.2f} | {(took - alone) * 1000:.2f} | {took / alone:.2f} |")


if __name__ == "__main__":
    main()
