from collections.abc import Callable

from django.core.exceptions import ImproperlyConfigured
from django.db.models import Model
from django.dispatch import Signal

from recommender.registry.declaration import Recommender

model_registered = Signal()
_recommenders: dict[str, Recommender] = {}


class NotRegistered(LookupError):
    """No `Recommender` is registered for the model."""


def register[Declared: type[Recommender]](*models: type[Model]) -> Callable[[Declared], Declared]:
    """Decorate a `Recommender` subclass with the models that it describes."""
    if not models or not all(isinstance(model, type) and issubclass(model, Model) for model in models):
        raise ImproperlyConfigured("register() takes model classes, as in @register(Article).")

    def decorate(declared: Declared) -> Declared:
        if not (isinstance(declared, type) and issubclass(declared, Recommender)):
            raise ImproperlyConfigured(f"{declared!r} must be a subclass of recommender.Recommender.")
        for model in models:
            if model._meta.abstract or model._meta.label_lower in _recommenders:
                problem = "abstract" if model._meta.abstract else "already registered"
                raise ImproperlyConfigured(f"{model._meta.label} is {problem}.")
            _recommenders[model._meta.label_lower] = declared(model)
            model_registered.send(model)
        return declared

    return decorate


def unregister(model: type[Model]) -> None:
    del _recommenders[get_recommender(model).label]


def all_recommenders() -> list[Recommender]:
    return list(_recommenders.values())


def get_recommender(subject: str | Model | type[Model]) -> Recommender:
    """The recommender of a label, a model or an item. A proxy or a child finds its nearest registered ancestor."""
    if isinstance(subject, str):
        name, labels = subject, [subject.lower()]
    else:
        model = subject if isinstance(subject, type) else subject.__class__
        labels = [base._meta.label_lower for base in model.__mro__ if issubclass(base, Model) and base is not Model]
        name = labels[0] if labels else model.__name__
    for label in labels:
        if label in _recommenders:
            return _recommenders[label]
    known = ", ".join(_recommenders) or "none"
    raise NotRegistered(f"{name!r:.100} is not registered in any recommenders.py. Registered models: {known}.")
