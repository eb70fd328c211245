"""Small sites with text, for the tests of keywords, Content and related items."""

import re
from dataclasses import replace
from pathlib import Path

import numpy as np

from recommender.core.codes import Kind
from recommender.core.data import Corpus, Dataset, Document, Log

DOCS = Path(__file__).resolve().parents[2] / "docs" / "methods"


def documents(texts):
    return [text if isinstance(text, Document) else Document((text,)) for text in texts]


def like(reader, item, value=1, time=0):
    return reader, item, Kind.LIKE, value, time


def read(reader, item, time=0):
    return reader, item, Kind.READ, 1, time


def log(events):
    return Log.of(*zip(*events, strict=True)) if events else Log.empty()


def site(texts, events=(), languages=("en",)):
    n_readers = max((event[0] for event in events), default=0) + 1
    data = Dataset.of(log(events), n_readers, len(texts))
    return replace(data, corpus=Corpus.of(documents(texts), languages))


def scene(data, fresh=(), hidden=(), recent=()):
    listed = np.ones(data.n_items + len(fresh), bool)
    listed[list(hidden)] = False
    return replace(
        data.scene(), published=np.zeros(len(listed)), listed=listed, fresh=documents(fresh), recent=log(recent)
    )


def listed(ranking, row=0):
    return [item for item in ranking.item[row].tolist() if item >= 0]


def worked_tables(page):
    """The header and the rows of each table under a page's heading "A worked example"."""
    section = (DOCS / page).read_text("utf-8").split("## A worked example")[1].split("\n## ")[0]
    for block in re.findall(r"(?:^\|.*\n)+", section, re.MULTILINE):
        header, _, *rows = ([cell.strip(" `") for cell in line.split("|")[1:-1]] for line in block.splitlines())
        yield header, rows
