"""What Auto tunes before it weighs its signals."""

from typing import NamedTuple


class Settings(NamedTuple):
    """The defaults serve until a site's own data clearly favours one of the `CHOICES`."""

    read_weight: float = 0.6  # beside 1 for a like
    rating_weight: float = 1.0  # of the top rating
    memory: float = 50  # an item counts half as much once the reader has chosen this many later ones
    item_neighbours: float = 80
    item_damping: float = 0.45  # how far an item's popularity counts against it as a neighbour
    reader_neighbours: float = 150
    reader_damping: float = 0.5  # how far a long history counts against a reader as a neighbour
    sharpness: float = 1.5  # a neighbour's vote is its similarity to this power


CHOICES: dict[str, tuple[float, ...]] = {
    "read_weight": (0.25, 0.6, 1.0),
    "rating_weight": (0.5, 1.0, 2.0),
    "memory": (3, 12, 50, 400),
    "item_neighbours": (40, 80),
    "item_damping": (0.3, 0.45, 0.6),
    "reader_neighbours": (75, 150, 250),
    "reader_damping": (0.3, 0.5, 0.7),
    "sharpness": (1.0, 1.5, 2.5),
}
