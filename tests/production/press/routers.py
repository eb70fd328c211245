class Apart:
    """The app's tables are in a database of their own."""

    def db_for_read(self, model, **hints):
        return "other" if model._meta.app_label == "recommender" else "default"

    db_for_write = db_for_read

    def allow_migrate(self, db, app_label, **hints):
        return (db == "other") == (app_label == "recommender")


class Replicated:
    """Every read goes to the replica, except a session's."""

    def db_for_read(self, model, **hints):
        return "default" if model._meta.app_label == "sessions" else "other"

    def db_for_write(self, model, **hints):
        return "default"

    def allow_relation(self, one, other, **hints):
        return True
