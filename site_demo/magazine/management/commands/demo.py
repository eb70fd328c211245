import io
import socket
from argparse import ArgumentParser
from typing import Any

from django.conf import settings
from django.core.management import BaseCommand, CommandError, call_command
from django.db import transaction
from django.urls import reverse

from recommender.models import Tally
from site_demo.content import clicks, folder, sample
from site_demo.content.loading import EDITOR, PASSWORD, load
from site_demo.magazine.models import Article, Persona

LOOPBACK = "127.0.0.1"


class Command(BaseCommand):
    help = "Sets up the demo and serves it on DEMO_PORT. A later run keeps what is in the database."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--no-serve", action="store_false", dest="serve", help="Set up, and stop.")

    def handle(self, *args: Any, serve: bool, **options: Any) -> None:
        port, data = settings.DEMO_PORT, settings.DEMO_DATA  # type: ignore[misc]
        if serve:
            check_port(port)
        call_command("migrate", verbosity=0)
        if not Article.objects.exists():
            self.stdout.write(f"Loading {data or 'the sample'}.")
            with transaction.atomic():
                load(folder.read(data) if data else sample.make())
        self.stdout.write("Training. The first run on a machine also compiles the fast loops.")
        call_command("recommender_rebuild")
        self.stdout.write("Evaluating.")
        call_command("recommender_evaluate", stdout=io.StringIO())  # the dashboard shows the results
        if not (data or Tally.objects.exists()):
            with transaction.atomic():
                clicks.simulate()
        self.announce(f"http://localhost:{port}")
        if serve:
            call_command("runserver", f"{LOOPBACK}:{port}", use_reloader=False, skip_checks=True)

    def announce(self, address: str) -> None:
        readers = ", ".join(Persona.objects.values_list("user__username", flat=True))
        self.stdout.write(f"\nMagazine   {address}/", self.style.SUCCESS)
        self.stdout.write(f"           Switch readers at the top of the page, or log in as {readers}.")
        self.stdout.write(f"Dashboard  {address}{reverse('admin:recommender_dashboard')}", self.style.SUCCESS)
        self.stdout.write(f"           Log in as {EDITOR}. Every password is {PASSWORD}.")
        self.stdout.write(f"To start afresh, delete {settings.DATABASES['default']['NAME']}.\n\n")
        self.stdout.flush()


def check_port(port: str) -> None:
    """Refuse now, rather than after the wait."""
    try:
        with socket.socket() as probe:
            probe.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
            probe.bind((LOOPBACK, int(port)))
    except (OSError, OverflowError, ValueError) as error:
        raise CommandError(
            f"Cannot serve on port {port}: {error}. Choose another, as in: make demo PORT=8123"
        ) from error
