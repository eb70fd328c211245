import pytest
from django.contrib.auth.models import Permission
from django.test import Client

from tests.site.models import User


@pytest.fixture
def staff(db):
    """`staff("view_dashboard")` is the client of a member of staff with just those permissions."""

    def staff(*codenames, **fields):
        pk = 10_000 + User.objects.filter(is_staff=True).count()
        user, client = User.objects.create(pk=pk, username=f"staff{pk}", is_staff=True, **fields), Client()
        user.user_permissions.set([Permission.objects.get(codename=codename) for codename in codenames])
        client.force_login(user)
        return client

    return staff


@pytest.fixture
def boss(staff):
    return staff(is_superuser=True)
