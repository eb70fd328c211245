import uuid

from django.contrib.auth.models import AbstractUser
from django.db import models


class User(AbstractUser):
    id = models.BigIntegerField(primary_key=True)


class Tag(models.Model):
    name = models.CharField(max_length=200)

    def __str__(self):
        return self.name


class Post(models.Model):
    title = models.TextField(default="")
    body = models.TextField(default="")
    published = models.DateTimeField(null=True, db_index=True)
    is_draft = models.BooleanField(default=False)

    class Meta:
        abstract = True

    def __str__(self):
        return self.title

    def get_absolute_url(self):
        return f"/{self._meta.model_name}/{self.pk}/"


class Article(Post):
    id = models.BigIntegerField(primary_key=True)
    tags = models.ManyToManyField(Tag)
    story = models.CharField(max_length=40, default="")
    section = models.CharField(max_length=40, default="")
    language = models.CharField(max_length=10, default="en")
    members_only = models.BooleanField(default=False)


class Feature(Article):
    """A multi-table child."""


class Teaser(Article):
    class Meta:
        proxy = True


class Video(Post):
    id = models.UUIDField(primary_key=True, default=uuid.uuid4)


class Book(Post):
    code = models.CharField(primary_key=True, max_length=255)


class Bookmark(models.Model):
    owner = models.ForeignKey(User, models.CASCADE)
    article = models.ForeignKey(Article, models.CASCADE)
    created = models.DateTimeField(null=True)
    stars = models.IntegerField(null=True)

    def __str__(self):
        return f"bookmark {self.pk}"


class Follow(models.Model):
    follower = models.ForeignKey(User, models.CASCADE, related_name="+")
    followed = models.ForeignKey(User, models.CASCADE, related_name="+")

    def __str__(self):
        return f"follow {self.pk}"
