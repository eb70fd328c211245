import uuid

from django.contrib.auth.base_user import AbstractBaseUser
from django.contrib.auth.models import PermissionsMixin
from django.db import connection, models


class Member(AbstractBaseUser, PermissionsMixin):
    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    phone = models.BigIntegerField(unique=True)
    is_staff = models.BooleanField(default=False)

    USERNAME_FIELD = "phone"

    def __str__(self):
        return f"+{self.phone}"


class Story(models.Model):
    slug = models.CharField(
        primary_key=True, max_length=255, db_collation="utf8mb4_nopad_bin" if connection.vendor == "mysql" else None
    )
    title = models.TextField()
    published = models.DateTimeField()

    def __str__(self):
        return self.title

    def get_absolute_url(self):
        return "/story/"
