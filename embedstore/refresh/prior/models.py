"""Word vectors from a sentence-embedding model in ONNX: its mean output for the word alone."""

from pathlib import Path
from typing import Any

import numpy as np

from embedstore.errors import InputError, require
from embedstore.numeric.arrays import Floats
from embedstore.numeric.resources import Resources, slices
from embedstore.progress import Progress

_GRAPHS = ("onnx/model.onnx", "model.onnx")
_TOKENIZER = "tokenizer.json"
_PACKAGES = "onnxruntime tokenizers huggingface-hub"
_UNKNOWN_TOKENS = ("[UNK]", "<unk>")
_WORDS_PER_TASK = 128
_MOST_TOKENS = 64
"""A longer word is no word of any language, and might not fit the model."""


def download(name: str, progress: Progress) -> None:
    """Into Hugging Face's cache, unless it is there already."""
    hub = _library("huggingface_hub")
    if cached_folder(name):
        return
    try:
        files = hub.list_repo_files(name)
        graph = next((each for each in _GRAPHS if each in files), None)
        if graph:
            progress.notice(f"Downloading {name} from Hugging Face.")
            # The graph comes last, so that a cache that has it has all.
            weights = [each for each in files if each.startswith(graph) and each != graph]
            for file in (_TOKENIZER, *weights, graph):
                hub.hf_hub_download(name, file)
    except Exception as error:  # the hub's client and its HTTP library have many classes
        reason = str(error).strip().partition("\n")[0]
        raise InputError(
            f"There is no file or folder {name}, and Hugging Face did not give it: {reason}"
        ) from error
    if not graph:
        raise InputError(
            f"The model {name} has no {_GRAPHS[0]}. Name a copy in ONNX, such as "
            "Xenova/all-MiniLM-L6-v2."
        )


def cached_folder(name: str) -> Path | None:
    """This uses no network."""
    for graph in _GRAPHS:
        found = _library("huggingface_hub").try_to_load_from_cache(name, graph)
        if isinstance(found, str):
            return Path(found.removesuffix(str(Path(graph))))
    return None


def model_files(folder: Path) -> tuple[Path, Path]:
    """The graph and the tokeniser."""
    graph = next((folder / each for each in _GRAPHS if (folder / each).is_file()), None)
    if graph is None or not (folder / _TOKENIZER).is_file():
        raise InputError(
            f"The folder {folder} is no model: it needs {_TOKENIZER}, and {' or '.join(_GRAPHS)}."
        )
    return graph, folder / _TOKENIZER


def encode(
    folder: Path, words: list[str], resources: Resources, progress: Progress
) -> dict[str, Floats]:
    """A word with a character that the model does not know gets none."""
    session, tokenizer = _load(folder)
    unknown = {tokenizer.token_to_id(token) for token in _UNKNOWN_TOKENS}
    encodings = tokenizer.encode_batch(words, padding=None, truncation=None)
    empty = len(tokenizer.encode("", padding=None).ids)
    by_length: dict[int, list[tuple[str, list[int]]]] = {}  # so that no batch needs padding
    for word, encoding in zip(words, encodings, strict=True):
        ids = list(encoding.ids)
        if empty < len(ids) <= _MOST_TOKENS and unknown.isdisjoint(ids):
            by_length.setdefault(len(ids), []).append((word, ids))
    batches = [
        dict(alike[part])
        for alike in by_length.values()
        for part in slices(len(alike), _WORDS_PER_TASK)
    ]
    found: dict[str, Floats] = {}
    with progress.task("Encoding", len(words)) as advance:

        def run(batch: dict[str, list[int]]) -> None:
            found.update(zip(batch, _outputs(session, list(batch.values()), folder), strict=True))
            advance(len(batch))

        resources.map(run, batches)
    return found


def _load(folder: Path) -> tuple[Any, Any]:
    runtime, tokenizers = _library("onnxruntime"), _library("tokenizers")
    graph, tokenizer = model_files(folder)
    runtime.disable_telemetry_events()
    options = runtime.SessionOptions()
    options.intra_op_num_threads = 1  # batches run side by side, on our own threads
    # It gains 7% on many words, and costs more than encoding the few of a later refresh.
    options.add_session_config_entry("session.disable_prepacking", "1")
    options.log_severity_level = 4  # it would print what it also raises
    try:
        session = runtime.InferenceSession(graph, options, ["CPUExecutionProvider"])
        return session, tokenizers.Tokenizer.from_file(str(tokenizer)).compile()
    except Exception as error:  # neither library has a base class of errors
        raise InputError(f"Cannot load the model in {folder}: {error}") from error


def _outputs(session: Any, batch: list[list[int]], folder: Path) -> Floats:
    ids = np.array(batch, np.int64)
    inputs = {
        "input_ids": ids,
        "attention_mask": np.ones_like(ids),
        "token_type_ids": np.zeros_like(ids),
    }
    try:
        output = session.run(None, {each.name: inputs[each.name] for each in session.get_inputs()})
    except Exception as error:
        raise InputError(f"The model in {folder} does not embed sentences: {error}") from error
    first: Floats = output[0].astype(np.float32)
    return first.mean(axis=1) if first.ndim == 3 else first


def _library(module: str) -> Any:
    return require(module, packages=_PACKAGES, purpose="A model as the prior")
