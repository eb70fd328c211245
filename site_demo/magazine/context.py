from typing import Any

from django.conf import settings
from django.http import HttpRequest

from site_demo.magazine.models import Persona, Section


def masthead(request: HttpRequest) -> dict[str, Any]:
    """What every page shows. Nothing here depends on the reader, so the cached page can use it too."""
    return {
        "sections": Section.objects.order_by("pk"),
        "personas": Persona.objects.all(),
        "data_name": settings.DEMO_DATA and settings.DEMO_DATA.name,  # type: ignore[misc]
    }
