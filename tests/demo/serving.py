"""The demo as `make demo` serves it, on a database of its own."""

import os
import sys
from contextlib import contextmanager

from tests.services import free_port, is_listening, running, wait_for


def demo_environment(folder, **variables):
    own = {"DJANGO_SETTINGS_MODULE": "site_demo.settings", "DEMO_DATABASE": str(folder / "demo.sqlite3")}
    return {**os.environ, "DEMO_DATA": "", "CELERY_BROKER_URL": "", **own, **variables}


@contextmanager
def served_demo(folder, **variables):
    """Yields the process, with its address as `.url`. `variables` go into its environment."""
    port = free_port()
    environment = demo_environment(folder, DEMO_PORT=str(port), **variables)
    with running([sys.executable, "manage.py", "demo"], environment) as process:
        wait_for(lambda: is_listening(port) or process.popen.poll() is not None, "the demo", seconds=400)
        assert process.popen.poll() is None, process.output()
        process.url = f"http://localhost:{port}"
        yield process
