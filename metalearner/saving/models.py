"""`save` and `load`."""

import json
import logging
import platform
from collections.abc import Iterable, Mapping
from importlib.metadata import PackageNotFoundError, version
from typing import Any

from metalearner.saving.allowed import allowed_classes, full_name
from metalearner.saving.archive import (
    FORMAT,
    MODEL,
    Location,
    ModelFileError,
    Saved,
    describe_saved,
    read_member,
    write_archive,
)

LIBRARIES = ("adaptive-toolbox", "lightgbm", "numpy", "pandas", "scikit-learn", "scipy", "skops")

logger = logging.getLogger("metalearner.saving")


def save(model: Any, path: Location, *, metadata: Mapping[str, Any] | None = None) -> Saved:
    """Write a fitted model to one file, and return what that file says about itself.

    `metadata` is any JSON, which `describe_saved` gives back without loading the model. If the
    file may hold training rows, or classes that `load` must be told to trust, that is logged.

    >>> import tempfile, toolbox
    >>> model = toolbox.make("ridge", "regression").fit([[1], [2], [3], [4]], [2, 4, 6, 8])
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     saved = save(model, f"{folder}/doubling.model")
    ...     loaded = load(f"{folder}/doubling.model")
    >>> saved.rows_kept_by, bool(loaded.predict([[5]]) == model.predict([[5]]))
    ([], True)
    """
    import skops.io

    from metalearner.saving.packing import Packer
    from metalearner.saving.rows import row_keepers

    _check_model(model)
    metadata, packer = _as_json(metadata or {}), Packer()
    try:
        content = skops.io.dumps(packer.pack(model))
    except RecursionError as error:
        raise TypeError("The model is nested too deeply to be saved.") from error
    try:  # now, while the model still exists and before it replaces an older file
        needs_trust = _trust_needed(content)
    except Exception as error:
        raise TypeError(f"The model would not load, so it was not saved: {error}") from error
    keepers = row_keepers(packer.estimators)
    saved = Saved(FORMAT, type(model).__name__, _versions(), keepers, needs_trust, metadata)
    write_archive(path, saved, content)
    for note in saved.notes:
        logger.warning("%s: %s", path, note)
    return saved


def load(path: Location, trusted: Iterable[type | str] | type | str = ()) -> Any:
    """Read a model that `save` wrote. Only classes on a fixed list are built.

    `trusted` adds classes of your own, given as classes or by their full names.
    A file that cannot be loaded raises `ModelFileError`.
    """
    allowed = allowed_classes() | _names_of(trusted)
    saved, content = describe_saved(path), read_member(path, MODEL)

    import skops.io
    from skops.io.exceptions import UntrustedTypesFoundException

    try:
        return skops.io.loads(content, trusted=list(allowed))
    except UntrustedTypesFoundException:
        unknown = _untrusted(content, allowed)
        raise ModelFileError(
            f"{path} names {', '.join(unknown)}, which this release does not trust. If that is "
            f"code you know, load it with trusted={unknown}.{_mismatches(saved)}"
        ) from None
    except Exception as error:
        raise ModelFileError(f"{path} could not be loaded: {error}.{_mismatches(saved)}") from error


def _check_model(model: Any) -> None:
    from sklearn.utils.validation import check_is_fitted

    if isinstance(model, type) or not any(hasattr(model, name) for name in ("fit", "predict")):
        raise TypeError(f"save takes a fitted model and then a path, not a {type(model).__name__}.")
    if hasattr(model, "__sklearn_tags__"):
        check_is_fitted(model)


def _as_json(metadata: Mapping[str, Any]) -> dict[str, Any]:
    try:
        copy = json.loads(json.dumps(dict(metadata), allow_nan=False))
    except (TypeError, ValueError) as error:
        raise TypeError(f"metadata must be a dict of JSON values: {error}.") from error
    if copy != metadata:
        raise TypeError("metadata would not come back the same. Use text keys, and no tuples.")
    return copy


def _names_of(trusted: Any) -> set[str]:
    several = isinstance(trusted, Iterable) and not isinstance(trusted, str | type)
    items = list(trusted) if several else [] if trusted is None else [trusted]
    if not all(isinstance(item, str | type) for item in items):
        raise TypeError(f"trusted takes classes or their full names, not {trusted!r}.")
    return {item if isinstance(item, str) else full_name(item) for item in items}


def _trust_needed(content: bytes) -> list[str]:
    """Load what this process has just stored, and return the classes that had to be trusted."""
    from skops.io import loads
    from skops.io.exceptions import UntrustedTypesFoundException

    try:
        loads(content, trusted=list(allowed_classes()))
    except UntrustedTypesFoundException:
        unknown = _untrusted(content, allowed_classes())
        loads(content, trusted=[*allowed_classes(), *unknown])
        return unknown
    return []


def _untrusted(content: bytes, allowed: frozenset[str]) -> list[str]:
    from skops.io import get_untrusted_types

    return [name for name in get_untrusted_types(data=content) if name not in allowed]


def _versions() -> dict[str, str]:
    found = {"python": platform.python_version()}
    for library in LIBRARIES:
        try:
            found[library] = version(library)
        except PackageNotFoundError:
            found[library] = "none"
    return found


def _mismatches(saved: Saved) -> str:
    changed = [
        f"{name} {saved.versions[name]} (here {here})"
        for name, here in _versions().items()
        if saved.versions.get(name, here) != here
    ]
    return f" It was saved with {', '.join(changed)}." if changed else ""
