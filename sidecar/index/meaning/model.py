"""The embedding model: how it gets into its folder, and its vectors. Its libraries are imported only when it runs."""

import os
import shutil
from collections import defaultdict
from collections.abc import Sequence
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any, NamedTuple

from sidecar.errors import SidecarError, UsageError, needs_extra

NAME = "Xenova/all-MiniLM-L6-v2"
REVISION = "751bff37182d3f1213fa05d7196b954e230abad9"
TOKENIZER_FILE, NETWORK_FILE = "tokenizer.json", "onnx/model_quantized.onnx"
FILES = (TOKENIZER_FILE, NETWORK_FILE)
DIMENSIONS = 384
LENGTH = 400  # Vectors are scaled to this length, at which each of their parts fits a byte.

_LIBRARIES = ("huggingface_hub", "numpy", "onnxruntime", "tokenizers")


class Vectors(NamedTuple):
    """The vectors of one file's passages, one after another in `rows`, and the numbers of those passages."""

    numbers: list[int]
    rows: bytes


def folder_in(cache: Path) -> Path:
    return cache / "meaning"


def is_installed(folder: Path) -> bool:
    return all((folder / file).is_file() for file in FILES) and _has_libraries()


def install(folder: Path) -> None:
    """Downloads the files that are missing. Nothing else in the index uses the network."""
    if not _has_libraries():
        raise UsageError(f"Search by meaning {needs_extra('meaning')}")
    from huggingface_hub import hf_hub_download

    for file in FILES:
        try:
            if not (folder / file).is_file():
                hf_hub_download(NAME, file, revision=REVISION, local_dir=folder)
        except Exception as error:  # the hub's errors, its HTTP client's and the disk's share no base class
            raise SidecarError(f"Could not download {file} of {NAME} into {folder}: {error}") from error


def uninstall(folder: Path) -> None:
    try:
        if folder.exists():
            shutil.rmtree(folder)
    except OSError as error:
        raise SidecarError(f"Could not delete {folder}: {error.strerror}.") from error


def encode(folder: Path, texts: Sequence[str], tokens: int) -> list[bytes]:
    """Gives a vector of signed bytes for the first `tokens` of each text. Each is about `LENGTH` long."""
    import numpy
    import tokenizers

    try:
        tokenizer, session = _load(folder)
    except Exception as error:  # both libraries raise classes of their own
        raise SidecarError(f"The model in {folder} does not load: {error}") from error
    cut = tokenizers.Truncation(tokens)
    # Texts of one length run together, so that none needs padding.
    by_length: dict[int, dict[int, list[int]]] = defaultdict(dict)
    for number, text in enumerate(texts):
        ids = tokenizer.encode(text.encode(errors="replace").decode(), padding=None, truncation=cut).ids
        by_length[len(ids)][number] = ids
    vectors = numpy.zeros((len(texts), DIMENSIONS), "f4")
    for group in by_length.values():
        batch = numpy.array(list(group.values()), "i8")
        inputs = {"input_ids": batch, "attention_mask": numpy.ones_like(batch), "token_type_ids": 0 * batch}
        vectors[list(group)] = session.run(None, inputs)[0].mean(axis=1)
    scaled = LENGTH * vectors / numpy.linalg.norm(vectors, axis=1, keepdims=True)
    return [row.tobytes() for row in scaled.round().clip(-127, 127).astype("i1")]


@cache
def _has_libraries() -> bool:
    return all(map(find_spec, _LIBRARIES))


@cache
def _load(folder: Path) -> tuple[Any, Any]:
    # Unless this is set before the import, ONNX Runtime keeps a device id and reports its use to its maker.
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    import onnxruntime
    import tokenizers

    onnxruntime.disable_telemetry_events()  # for its builds for Windows
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.enable_cpu_mem_arena = False
    session = onnxruntime.InferenceSession(folder / NETWORK_FILE, options, providers=["CPUExecutionProvider"])
    return tokenizers.Tokenizer.from_file(str(folder / TOKENIZER_FILE)).compile(), session
