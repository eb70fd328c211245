from rest_framework.authentication import TokenAuthentication

from tests.site.planted import reader


class Token(TokenAuthentication):
    """A reader's token is their primary key."""

    def authenticate_credentials(self, key):
        return reader(int(key)), key
