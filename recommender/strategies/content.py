from __future__ import annotations

import os
from dataclasses import dataclass
from typing import TYPE_CHECKING

from recommender.strategies.base import Strategy

if TYPE_CHECKING:
    from recommender.core.arrays import Arrays
    from recommender.core.data import Dataset, Scene
    from recommender.core.scoring import Scorer


@dataclass(frozen=True)
class Content(Strategy):
    """The items whose text and tags are closest to what the reader liked and read.

    `encoder` adds sentence embeddings. It names a model on the Hugging Face Hub, or a folder,
    with the files `onnx/model.onnx` and `tokenizer.json`.
    """

    encoder: str | os.PathLike[str] | None = None

    def __post_init__(self) -> None:
        valid = self.encoder is None or (isinstance(self.encoder, str | os.PathLike) and self.encoder != "")
        self.require("encoder", valid, "a model's name or folder")

    def fit(self, data: Dataset, previous: Arrays) -> Arrays:
        from recommender.core.content import fit_content

        return fit_content(data, previous, None if self.encoder is None else os.fspath(self.encoder))

    def scorer(self, arrays: Arrays, scene: Scene) -> Scorer:
        from recommender.core.content import ContentScorer

        return ContentScorer(arrays, scene)
