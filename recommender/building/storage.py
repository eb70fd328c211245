"""A build's arrays as bytes: in chunks in the database, and in a local file that a host's processes map together."""

import hashlib
import logging
import mmap
import os
import tempfile
import time
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from pathlib import Path

import numpy as np
from django.db import connections

from recommender.conf import options
from recommender.core.arrays import Arrays
from recommender.models import Build, BuildChunk
from recommender.models.base import binary_copy, can_copy, own_database

logger = logging.getLogger(__name__)

FORMAT_VERSION = 2
# Escaping can double a chunk on its way to MySQL, whose smallest default packet is 4 MB.
CHUNK_BYTES = 1_900_000
ALIGNMENT = 64
ABANDONED_FILE_SECONDS = 7 * 86400


class UnreadableBuild(Exception):
    pass


def store(build: Build, arrays: Arrays) -> None:
    """Write the arrays' chunks, and set the build's layout, size and checksum without saving it."""
    blob, build.layout = _pack(arrays)
    build.size, build.checksum = len(blob), zlib.crc32(blob)
    for position, start in enumerate(range(0, len(blob), CHUNK_BYTES)):
        _store_chunk(build, position, bytes(blob[start : start + CHUNK_BYTES]))
    # This only saves the next reader on this host a download, and that reader reports a folder that fails.
    with suppress(OSError):
        _write_file(_cache_path(build), [blob])


def load(build: Build, warn: Callable[[str], None] = logger.warning) -> Arrays:
    """The build's arrays, read-only. `warn` hears of a cache folder that cannot be used."""
    if build.format_version != FORMAT_VERSION:
        raise UnreadableBuild(f"{build} has format {build.format_version}, and this release reads {FORMAT_VERSION}.")
    blob: mmap.mmap | bytes | None = None
    try:
        path = _cache_path(build)
        if (blob := _map_if_whole(path, build)) is None:
            _write_file(path, _chunks(build))
            blob = _map_if_whole(path, build)
    except OSError as error:
        warn(f"The cache folder cannot be used, so each process holds its own copy of {build}: {error}")
    if blob is None:  # also if a process with another build has just removed the file
        blob = b"".join(_chunks(build))
    return {name: np.ndarray(shape, dtype, blob, start) for name, (dtype, shape, start) in build.layout.items()}


def _pack(arrays: Arrays) -> tuple[memoryview, dict[str, tuple[str, tuple[int, ...], int]]]:
    layout, end = {}, ALIGNMENT  # an empty file cannot be mapped
    for name, array in arrays.items():
        if array.dtype.hasobject or array.dtype.names:
            raise TypeError(f"{name} must be an array of plain numbers or text, not of {array.dtype}.")
        layout[name] = (array.dtype.str, array.shape, end)
        end += array.nbytes + -array.nbytes % ALIGNMENT
    blob = np.zeros(end, np.uint8)
    for name, (dtype, shape, start) in layout.items():
        np.ndarray(shape, dtype, blob, start)[...] = arrays[name]
    return blob.data, layout


def _store_chunk(build: Build, position: int, data: bytes) -> None:
    with connections[own_database()].cursor() as cursor:
        if not can_copy(cursor):
            BuildChunk.objects.create(build=build, position=position, data=data)
            return
        # The ORM would spell the bytes out in hexadecimal, which takes four times as long.
        with binary_copy(cursor, f"{BuildChunk._meta.db_table} (build_id, position, data)") as copy:
            copy.set_types(["int8", "int4", "bytea"])
            copy.write_row((build.pk, position, data))


def _chunks(build: Build) -> Iterator[bytes]:
    """One query for each chunk, since drivers hold a whole result in memory."""
    checksum = 0
    for position in range(-(-build.size // CHUNK_BYTES)):
        data = BuildChunk.objects.filter(build=build, position=position).values_list("data", flat=True).first()
        if data is None:
            raise UnreadableBuild(f"{build} is incomplete: chunk {position} is missing.")
        checksum = zlib.crc32(data, checksum)
        yield bytes(data)
    if checksum != build.checksum or not build.size:
        raise UnreadableBuild(f"{build} is corrupt: its checksum does not match.")


def _map_if_whole(path: Path, build: Build) -> mmap.mmap | None:
    with suppress(FileNotFoundError, ValueError), path.open("rb") as file:
        mapped = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
        if len(mapped) == build.size and zlib.crc32(mapped) == build.checksum:
            return mapped
    return None


def _cache_path(build: Build) -> Path:
    user = os.getuid() if hasattr(os, "getuid") else 0
    folder = Path(options().CACHE_DIR or Path(tempfile.gettempdir()) / f"django-recommender-{user}")
    folder.mkdir(0o700, parents=True, exist_ok=True)
    # Builds hold readers' histories, and anybody can make a folder under the temporary one.
    if not options().CACHE_DIR and folder.lstat().st_uid != user:
        raise PermissionError(f"{folder} belongs to another user. Set RECOMMENDER['CACHE_DIR'].")
    database = connections[own_database()].settings_dict
    owner = repr([str(database[name]) for name in ("HOST", "PORT", "NAME")] + [build.label])
    return folder / f"{hashlib.blake2s(owner.encode(), digest_size=8).hexdigest()}-{build.token.hex}.build"


def _write_file(path: Path, pieces: Iterable[bytes | memoryview]) -> None:
    """Write the file in one step, and remove those of this model's other builds. Mapped ones stay readable."""
    owner = path.name.partition("-")[0]
    for other in {*path.parent.glob("*.build"), *path.parent.glob("*.partial")} - {path}:
        with suppress(OSError):
            age = time.time() - other.stat().st_mtime
            if other.name.startswith(owner) or age > (ABANDONED_FILE_SECONDS if other.suffix == ".build" else 3600):
                other.unlink()
    descriptor, partial = tempfile.mkstemp(".partial", dir=path.parent)
    try:
        with open(descriptor, "wb") as file:
            file.writelines(pieces)
        os.replace(partial, path)
    finally:
        Path(partial).unlink(missing_ok=True)
