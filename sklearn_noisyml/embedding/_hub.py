"""Find a model's files, in a folder or on the Hugging Face Hub. The network is used only to download."""

import hashlib
import json
import os
import re
from collections.abc import Callable
from contextlib import nullcontext
from functools import cache
from multiprocessing.pool import ThreadPool
from pathlib import Path
from typing import Any, NamedTuple

from .._optional import require

DEFAULT_MODELS = {
    "text": "ibm-granite/granite-embedding-107m-multilingual",
    "image": "facebook/dinov2-small",
}
_SAFE = "*.safetensors"
_PICKLED = "pytorch_model*.bin"
# Settings, vocabularies, templates and weights. Neither code nor pickles are downloaded.
_FILES = ["*.json", "*.txt", "*.model", "*.codes", "*.spm", "*.jinja", _SAFE]
_OTHER_RUNTIMES = ["onnx/*", "openvino/*", "coreml/*"]
# The files that every copy of a model shares. Stored Embedders hold their digest, so the list is fixed.
_IDENTIFYING = [
    "config.json",
    "modules.json",
    "sentence_bert_config.json",
    "tokenizer*.json",
    "preprocessor_config.json",
    "*model*.safetensors",
]
_PROMPTS = "config_sentence_transformers.json"
# Other programs download only what they read, and a copy of theirs will do if it has these.
_NEEDED = [*_IDENTIFYING, "*/config.json", "*.codes", _PROMPTS]
_HUB_NAME = re.compile(r"\w[\w.-]*(/\w[\w.-]*)?")
_TIMEOUT = 15  # seconds. Most of the hub client's calls would wait without end, or try again and again.


class ModelFiles(NamedTuple):
    """Where the files are, and the hub's commit or else a digest of the files."""

    folder: Path
    revision: str


def find_model(
    name: str,
    revision: str | None = None,
    *,
    announce: Callable[[str], None] | None = None,
    bars: bool = False,
) -> ModelFiles:
    """The model in the folder `name`, or else the hub's, which is downloaded unless it is here already.

    `revision` is a commit on the hub. `announce` gets a sentence with the name and size before a download. An
    OSError says in one sentence why the model cannot be had.
    """
    if os.path.isdir(name):
        model = ModelFiles(Path(name).resolve(), _digest(Path(name).resolve(), _FILES))
    elif not _HUB_NAME.fullmatch(name):
        raise OSError(f"The model {name} is neither a folder here nor a name on the Hugging Face Hub.")
    else:
        folder = _downloaded(name, revision) or _download(name, revision, announce, bars)
        model = ModelFiles(folder, folder.name)
    # Each part of a sentence encoder has a folder, and would fall back on the pickled weights in it.
    safe, pickled = ({path.parent for path in _files(model.folder, end)} for end in (_SAFE, _PICKLED))
    if not safe or pickled - safe:
        raise OSError(_no_safetensors(name))
    return model


def _files(folder: Path, pattern: str) -> list[Path]:
    return sorted([*folder.glob(pattern), *folder.glob(f"[0-9]*/{pattern}")])


def _no_safetensors(name: str) -> str:
    return f"The model {name} has no weights in the safetensors format, and other formats can run code."


def _downloaded(name: str, revision: str | None) -> Path | None:
    """The model's folder in the hub client's cache, if all that we need is there."""
    hub = require("huggingface_hub", extra="embed", purpose="Embedder")
    patterns = {"allow_patterns": _NEEDED, "ignore_patterns": _OTHER_RUNTIMES}
    try:
        folder = Path(hub.snapshot_download(name, revision=revision, local_files_only=True, **patterns))
    except (OSError, ValueError):
        return None
    if _files(folder, _SAFE) and (_has_listing(name, revision) or _says_how_to_encode(folder)):
        return folder
    return None


def _has_listing(name: str, revision: str | None) -> bool:
    """Whether the client knows which files the model has. Only then does it notice that some are missing."""
    from huggingface_hub import get_cached_repo_tree
    from huggingface_hub.errors import CachedRepoTreeNotFoundError

    try:
        get_cached_repo_tree(name, revision=revision)
    except CachedRepoTreeNotFoundError:
        return False
    return True


def _says_how_to_encode(folder: Path) -> bool:
    """transformers caches a network without the files on how to pool its tokens or to prepare a picture."""
    has_pooling = (folder / "modules.json").is_file() and any(folder.glob("[0-9]*/config.json"))
    return has_pooling or (folder / "preprocessor_config.json").is_file()


def _download(name: str, revision: str | None, announce: Callable[[str], None] | None, bars: bool) -> Path:
    import huggingface_hub as hub
    from huggingface_hub.utils import disable_progress_bars, filter_repo_objects

    patterns: dict[str, Any] = {"allow_patterns": _FILES, "ignore_patterns": _OTHER_RUNTIMES}
    verbosity = hub.logging.get_verbosity()
    hub.logging.set_verbosity_error()  # the client comments on the model's card, which we do not read
    try:
        # A thread that waits in vain is left behind, and does not keep the program from ending.
        with ThreadPool(1) as pool, disable_progress_bars():
            commit = pool.apply_async(_fetch_listing, (name, revision)).get(_TIMEOUT)
        sizes = {file.path: file.size for file in hub.get_cached_repo_tree(name, revision=commit)}
        files = list(filter_repo_objects(sizes, **patterns))
        if any(file.endswith(".safetensors") for file in files):
            if announce:
                megabytes = max(sum(sizes[file] for file in files) / 1e6, 1)
                announce(f"Downloading the model {name} ({megabytes:,.0f} MB), which is needed only once")
            with nullcontext() if bars else disable_progress_bars():
                return Path(hub.snapshot_download(name, revision=commit, **patterns))
    except Exception as error:  # the client passes on the errors of whichever HTTP library it uses
        raise OSError(f"The model {name} could not be downloaded, as {_cause(error)}.") from error
    finally:
        hub.logging.set_verbosity(verbosity)
    raise OSError(_no_safetensors(name))


def _fetch_listing(name: str, revision: str | None) -> str:
    """Put the list of the model's files into the client's cache, and return the commit that it is of."""
    import huggingface_hub as hub

    hub.model_info(name, revision=revision, timeout=_TIMEOUT)  # unlike the next call, it says why it fails
    return Path(hub.snapshot_download(name, revision=revision, allow_patterns=[])).name


def _cause(error: Exception) -> str:
    from huggingface_hub.errors import GatedRepoError, HFValidationError, OfflineModeIsEnabled

    # A file that cannot be had is reported as missing from the cache, with the hub's answer as the cause.
    response = getattr(error, "response", None)
    if response is None:
        response = getattr(error.__cause__, "response", None)
    status = getattr(response, "status_code", None)
    if isinstance(error, OfflineModeIsEnabled):
        return "HF_HUB_OFFLINE is set"
    if isinstance(error, GatedRepoError):
        return "it is gated. Accept its terms on the Hugging Face Hub, and log in with 'hf auth login'"
    if isinstance(error, HFValidationError) or status in (401, 403, 404):
        return "the Hugging Face Hub has no such model or refuses access to it"
    if status == 429:
        return "the Hugging Face Hub has had too many requests from here. Try again in a few minutes"
    if status is not None:
        return f"the Hugging Face Hub answered with the error {status}. Try again later"
    if getattr(error, "errno", None):
        return f"it could not be saved ({error})"
    return "the Hugging Face Hub could not be reached"


def declared_prompt(model: ModelFiles) -> str | None:
    """The words that a text model asks to have before a text that is to be classified.

    Models such as e5 have no prompt of their own for that, and their makers advise the one for queries.
    """
    file = model.folder / _PROMPTS
    settings = json.loads(file.read_bytes()) if file.is_file() else {}
    prompts = settings.get("prompts") or {}
    names = ["classification", "Classification", settings.get("default_prompt_name"), "query"]
    return next((prompts[name] for name in names if prompts.get(name)), None)


def fingerprint(model: ModelFiles) -> str:
    """What every copy of a model shares, whether it lies in the hub's cache or in a folder."""
    return _digest(model.folder, _IDENTIFYING)


def _digest(folder: Path, patterns: list[str]) -> str:
    files = [path for pattern in patterns for path in _files(folder, pattern)]
    return _digest_of_files(
        folder, tuple((path, path.stat().st_size, path.stat().st_mtime_ns) for path in files)
    )


@cache
def _digest_of_files(folder: Path, files: tuple[tuple[Path, int, int], ...]) -> str:
    """The sizes and dates only tell when the files must be read again."""
    total = hashlib.sha256()
    for path, *_ in files:
        with path.open("rb") as file:
            total.update(os.fsencode(path.relative_to(folder).as_posix()))
            total.update(hashlib.file_digest(file, "sha256").digest())
    return total.hexdigest()[:40]
