"""Views that are imported on their first request. Every management command loads the URLs, and needs no view."""

from functools import cached_property
from typing import Any

from django.utils.module_loading import import_string


class LazyView:
    """Stands for the view function or class at a dotted path."""

    def __init__(self, path: str) -> None:
        self._path = path
        self.__module__, _, self.__name__ = path.rpartition(".")
        self.__qualname__ = self.__name__

    @cached_property
    def _view(self) -> Any:
        view = import_string(self._path)
        return view.as_view() if hasattr(view, "as_view") else view

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        return self._view(*args, **kwargs)

    def __getattr__(self, name: str) -> Any:
        """Middleware and schema generators look for marks, such as `csrf_exempt`."""
        # Django asks for the class only to name the view, and does so for every URL at once.
        if name in ("view_class", "_view", "_path") or name.startswith("__"):
            raise AttributeError(name)
        return getattr(self._view, name)
