from django.urls import path

from recommender.web.lazy import LazyView

urlpatterns = [
    path("letters/click/<token>/", LazyView("recommender.pages.letters.click"), name="letter_click"),
    path("letters/unsubscribe/<token>/", LazyView("recommender.pages.letters.unsubscribe"), name="unsubscribe"),
    path("widgets/fill/", LazyView("recommender.pages.views.fill"), name="widgets-fill"),
    path("widgets/submit/", LazyView("recommender.pages.views.submit"), name="widgets-submit"),
    path("widgets/report/", LazyView("recommender.pages.views.report"), name="widgets-report"),
]
