from typing import Any

from django.apps import AppConfig
from django.contrib.auth import get_user_model, user_logged_in
from django.core import checks
from django.db.models import Model
from django.db.models.signals import post_migrate
from django.utils.module_loading import autodiscover_modules
from django.utils.translation import gettext_lazy as _


class RecommenderConfig(AppConfig):
    name = "recommender"
    verbose_name = _("Recommendations")
    default_auto_field = "django.db.models.BigAutoField"

    def ready(self) -> None:
        from recommender.checks import check_everything
        from recommender.feedback import lifecycle, privacy, visitors
        from recommender.models.builds import keep_chunks_uncompressed
        from recommender.newsletter import subscriptions
        from recommender.registry import all_recommenders, model_registered
        from recommender.serving import changes

        def watch(sender: type[Model], **_: Any) -> None:
            lifecycle.watch_deletions(sender)
            changes.watch_saves(sender)

        autodiscover_modules("recommenders")
        for recommender in all_recommenders():
            watch(recommender.model)
        model_registered.connect(watch, weak=False, dispatch_uid="recommender.watch")
        lifecycle.watch_deletions(get_user_model())
        user_logged_in.connect(visitors.merge_at_login)
        privacy.user_exporting.connect(subscriptions.export_user)
        privacy.users_erased.connect(subscriptions.erase_users)
        post_migrate.connect(lifecycle.follow_renames, self)
        post_migrate.connect(keep_chunks_uncompressed, self)
        checks.register(check_everything, "recommender")
