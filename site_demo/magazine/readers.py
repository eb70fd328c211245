"""Becoming a sample reader without a password. Do not copy this into a real site."""

from ipaddress import ip_address

from django.conf import settings
from django.contrib.auth import get_user_model, login, logout
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.shortcuts import get_object_or_404
from django.utils.http import url_has_allowed_host_and_scheme
from django.views.decorators.http import require_POST


@require_POST
def switch(request: HttpRequest) -> HttpResponse:
    if not (settings.DEBUG and ip_address(request.META["REMOTE_ADDR"]).is_loopback):
        raise PermissionDenied("Readers can be switched only on the machine that runs the demo.")
    if username := request.POST.get("reader"):
        personas = get_user_model().objects.filter(persona__isnull=False, is_staff=False, is_superuser=False)  # type: ignore[misc]
        login(request, get_object_or_404(personas, username=username))
    else:
        logout(request)
    target = request.POST.get("next", "")
    return HttpResponseRedirect(target if url_has_allowed_host_and_scheme(target, None) else "/")
