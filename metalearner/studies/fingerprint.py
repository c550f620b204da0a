"""A digest of everything that a result depends on: data, settings and code.

Pickle names a class or function without its contents, so an edited estimator would pass for the
old one. Here a library's code counts by its version, this project's by its source files, and the
user's own by its bytecode and the values that it refers to. Equal things may now and then get
different digests, which only costs a second computation.
"""

import hashlib
import pickle
import sys
from functools import cache, cached_property
from importlib import import_module
from pathlib import Path
from types import CodeType, FunctionType, ModuleType, SimpleNamespace
from typing import Any

OWN_PACKAGES = ("toolbox", "metalearner", "environments")
FOUNDATIONS = ("numpy", "scipy", "pandas", "sklearn", "lightgbm")
# Bookkeeping that Python keeps in a class, some of it only once an instance has been copied.
NOT_BEHAVIOUR = {"__dict__", "__weakref__", "__slotnames__", "__doc__", "__firstlineno__"}
NOT_BEHAVIOUR |= {"_abc_impl", "__annotations__", "__dataclass_fields__"}


def fingerprint(*values: Any) -> str:
    """A digest that changes whenever any of the values, or the code behind them, does.

    >>> fingerprint(lambda x: x + 1) == fingerprint(lambda x: x + 2)
    False
    """
    return hashlib.sha256(_installation() + settings_digest(*values).encode()).hexdigest()


def settings_digest(*values: Any) -> str:
    """As `fingerprint`, but this project's own classes and functions count by name alone."""
    digest = hashlib.sha256()
    try:
        _Describer(SimpleNamespace(write=digest.update)).dump(values)
    except (pickle.PicklingError, TypeError, ValueError, RecursionError) as error:
        raise ValueError(
            f"These settings cannot be told apart from others, so their results cannot be stored: "
            f"{error}. Run without a store."
        ) from error
    return digest.hexdigest()


@cache
def own_code() -> bytes:
    """A digest of this project's files."""
    digest = hashlib.sha256()
    for package in OWN_PACKAGES:
        folder = Path(import_module(package).__path__[0])
        for path in sorted(folder.rglob("[!.]*")):
            if path.is_file() and "__pycache__" not in path.parts:
                digest.update(path.read_bytes())
    return digest.digest()


@cache
def _installation() -> bytes:
    return own_code() + " ".join([sys.version, *map(_release, FOUNDATIONS)]).encode()


def _release(module: str) -> str:
    """What pins a module's code, or nothing if it is the user's own."""
    package = module.partition(".")[0]
    if package in OWN_PACKAGES or package in sys.stdlib_module_names:
        return package
    if package in FOUNDATIONS:
        return import_module(package).__version__
    home = sys.modules.get(package)
    path = Path(getattr(home, "__file__", None) or "")
    if not {"site-packages", "dist-packages"} & set(path.parts):
        return ""
    return str(getattr(home, "__version__", None) or path.stat().st_mtime_ns)


class _Describer(pickle.Pickler):
    def __init__(self, file: Any) -> None:
        super().__init__(file, protocol=4)
        self.fast = True  # otherwise the bytes depend on which equal objects are the same object
        self.described: dict[Any, int] = {}

    def persistent_id(self, value: Any) -> Any:
        if isinstance(value, set | frozenset):  # their order changes from process to process
            return ["set", *sorted(value, key=repr)]
        if isinstance(value, CodeType):
            return [value.co_code, value.co_consts, value.co_names, value.co_varnames]
        if isinstance(value, staticmethod | classmethod):
            return [type(value).__name__, value.__func__]
        if isinstance(value, property | cached_property):
            return [getattr(value, "fget", None), getattr(value, "func", None)]
        if isinstance(value, ModuleType):
            return [value.__name__, _release(value.__name__) or _source(value)]
        if not isinstance(value, type | FunctionType):
            return None
        name = f"{value.__module__}.{value.__qualname__}"
        release = _release(value.__module__ or "")
        if release and (isinstance(value, type) or "<" not in name):
            return [name, release]
        if value in self.described:
            return [name, self.described[value]]
        self.described[value] = len(self.described)
        return [name, *_contents(value, with_globals=not release)]


def _source(module: ModuleType) -> bytes:
    path = Path(getattr(module, "__file__", None) or "")
    files = sorted(path.parent.rglob("*.py")) if path.name == "__init__.py" else [path]
    return b"".join(file.read_bytes() for file in files if file.is_file())


def _contents(value: type | FunctionType, with_globals: bool) -> list[Any]:
    if isinstance(value, type):
        members = {name: item for name, item in vars(value).items() if name not in NOT_BEHAVIOUR}
        return [value.__bases__, members]
    names = _names_in(value.__code__) if with_globals else []
    return [
        value.__code__,
        value.__defaults__,
        value.__kwdefaults__,
        [cell.cell_contents for cell in value.__closure__ or ()],
        {name: value.__globals__[name] for name in names if name in value.__globals__},
    ]


def _names_in(code: CodeType) -> list[str]:
    inner = [part for part in code.co_consts if isinstance(part, CodeType)]
    return [*code.co_names, *(name for part in inner for name in _names_in(part))]
