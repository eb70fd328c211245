"""The site's own tests, which know nothing of the app or of its database."""

from django.test import TestCase, TransactionTestCase
from django.utils import timezone

from press.models import Member, Story


class Deleting:
    def test_deleting(self):
        user = Member.objects.create(phone=1)
        self.client.force_login(user)
        story = Story.objects.create(pk="a", published=timezone.now())
        self.assertEqual([user.delete()[0], story.delete()[0]], [1, 1])


class InATransaction(Deleting, TestCase):
    pass


class Committing(Deleting, TransactionTestCase):
    pass
