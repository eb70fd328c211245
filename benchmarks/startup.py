"""What the app adds to `manage.py check` on a site that has DRF: `python -m benchmarks.startup`."""

import json
import os
import subprocess
import sys
from functools import partial

from benchmarks.timing import race
from tests import settings

WITHOUT_THE_APP = {
    "INSTALLED_APPS": [name for name in settings.INSTALLED_APPS if name != "recommender"],
    "ROOT_URLCONF": "benchmarks.bare_urls",
}


def check(changes: dict[str, object]) -> None:
    own = {"DJANGO_SETTINGS_MODULE": "tests.settings", "TEST_SETTINGS": json.dumps(changes)}
    environment = {**os.environ, **own, "PYTHONDONTWRITEBYTECODE": ""}
    subprocess.check_output([sys.executable, "-m", "django", "check"], env=environment)


def main() -> None:
    took = race({"with": partial(check, {}), "without": partial(check, WITHOUT_THE_APP)}, rounds=21)
    print(", ".join(f"{seconds * 1000:.0f} ms {name} the app" for name, seconds in took.items()))


if __name__ == "__main__":
    main()
