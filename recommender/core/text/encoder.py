"""Documents to sentence embeddings, by an ONNX model. Only a rebuild imports this."""

import hashlib
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

import numpy as np

from recommender.core.arrays import Floats
from recommender.core.data import Document
from recommender.core.text.markup import plain_text
from recommender.core.text.matcher import unit

try:
    import onnxruntime
    from huggingface_hub import hf_hub_download
    from tokenizers import CompiledTokenizer, Padding, Tokenizer, Truncation
except ImportError as error:
    raise ImportError("Content(encoder=...) needs: pip install 'django-recommender[embeddings]'") from error

MAX_TOKENS = 128  # what most sentence models were trained on
MAX_CHARACTERS = 2000  # more than enough to fill them
BATCH = 32


class EncoderError(Exception):
    """The model cannot be had."""


class Encoder:
    def __init__(self, name: str) -> None:
        self._model_file, self._tokenizer_file = _fetch(name, "onnx/model.onnx"), _fetch(name, "tokenizer.json")

    def fingerprint(self) -> str:
        """It changes with the model, since the vectors of two models cannot be compared."""
        with self._model_file.open("rb") as model:
            return f"{hashlib.file_digest(model, 'sha256').hexdigest()} {MAX_TOKENS}"

    def encode(self, documents: Sequence[Document]) -> Floats:
        """The mean of each document's token vectors, at unit length. A document without text gets zeros."""
        texts = [_beginning(document) for document in documents]
        # Texts of like length go together, so that little time is spent on padding.
        order = np.argsort([len(text) for text in texts], kind="stable")
        batches = (order[at : at + BATCH] for at in range(0, len(order), BATCH))
        sums = np.concatenate([self._summed([texts[at] for at in batch]) for batch in batches])[order.argsort()]
        sums[[not text for text in texts]] = 0
        return unit(sums)

    @cached_property
    def _session(self) -> onnxruntime.InferenceSession:
        return onnxruntime.InferenceSession(self._model_file, providers=["CPUExecutionProvider"])

    @cached_property
    def _tokenizer(self) -> CompiledTokenizer:
        return Tokenizer.from_file(self._tokenizer_file).compile()

    def _summed(self, texts: list[str]) -> Floats:
        encodings = self._tokenizer.encode_batch(texts, padding=Padding(), truncation=Truncation(MAX_TOKENS))
        ids = np.array([encoding.ids for encoding in encodings], np.int64)
        mask = np.array([encoding.attention_mask for encoding in encodings], np.int64)
        offered = {"input_ids": ids, "attention_mask": mask, "token_type_ids": np.zeros_like(ids)}
        inputs = {wanted.name: offered[wanted.name] for wanted in self._session.get_inputs()}
        tokens, *_ = self._session.run(None, inputs)
        sums: Floats = np.einsum("dtv,dt->dv", tokens, mask.astype(np.float32))
        return sums


def _fetch(name: str, file: str) -> Path:
    try:
        return (Path(name) / file).resolve(strict=True) if Path(name).is_dir() else Path(hf_hub_download(name, file))
    except Exception as error:
        raise EncoderError(f"Content: cannot get {file} from the encoder {name!r}: {error}") from error


def _beginning(document: Document) -> str:
    """The title, the tags and then the rest, since the end is cut off."""
    parts = [*document.fields[:1], ", ".join(sorted(document.tags)[:10]), *document.fields[1:]]
    return ". ".join(filter(None, (" ".join(plain_text(part).split()) for part in parts)))[:MAX_CHARACTERS]
