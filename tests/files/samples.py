"""Small files, and what the commands make of them."""

import gzip
import io
from datetime import datetime

from django.core.management import call_command

from recommender.models import Feedback


def write(folder, text, name="feedback.csv", encoding="utf-8"):
    content = text if isinstance(text, bytes) else text.encode(encoding)
    (folder / name).write_bytes(gzip.compress(content) if name.endswith(".gz") else content)
    return folder / name


def run(command, *words):
    """What the command printed, to standard output and to standard error."""
    out, err = io.StringIO(), io.StringIO()
    call_command(f"recommender_{command}", *map(str, words), stdout=out, stderr=err)
    return out.getvalue(), err.getvalue()


def stored():
    return sorted(Feedback.objects.values_list("reader_key__key", "item_key__key", "kind", "value", "timestamp"))


def at(text):
    return datetime.fromisoformat(text + "Z").timestamp()
