"""joblib's Dask backend, connected to a scheduler. It needs the `dask` extra."""

import pickle
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager
from functools import partial
from typing import Any

from joblib import parallel_config

from metalearner.studies.fingerprint import own_code

try:
    import cloudpickle
    from distributed import Client, KilledWorker
    from joblib._dask import DaskDistributedBackend
except ImportError:
    raise ImportError('A scheduler needs an extra: pip install "adaptive-toolbox[dask]"') from None

CONNECT_SECONDS = 10
WORKER_SECONDS = 120  # a cluster that scales on demand has no worker at first


class _Backend(DaskDistributedBackend):
    def effective_n_jobs(self, n_jobs: int) -> int:
        try:
            # Told of a single thread, joblib would do the work in the calling process.
            return max(2, super().effective_n_jobs(n_jobs))
        except TimeoutError:
            raise TimeoutError(
                f"The Dask scheduler had no worker within {WORKER_SECONDS} s. Start one."
            ) from None

    def submit(self, func: Any, callback: Any = None) -> Any:
        # joblib never hears of a task that Dask itself gives up on, and would wait for ever.
        future = super().submit(func, callback)
        future.add_done_callback(lambda done: done.exception() and callback(done.exception()))
        return future


@contextmanager
def connected(address: str) -> Iterator[Any]:
    """A backend for `joblib.Parallel`. Dask hands a lost worker's jobs to the others."""
    if not isinstance(address, str) or not address.strip():  # Dask would start a cluster itself
        raise ValueError(f"A scheduler is an address such as tcp://host:8786, not {address!r}.")
    try:
        client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)  # type: ignore[no-untyped-call]
    except (OSError, ValueError) as error:
        raise OSError(f"Cannot reach a Dask scheduler at {address}: {error}") from None
    try:
        with client:
            yield _Backend(client=client, wait_for_workers_timeout=WORKER_SECONDS)
    except KilledWorker as error:
        raise ChildProcessError(
            "One job ended every Dask worker that tried it. They may be short of memory."
        ) from error
    except CancelledError as error:
        raise ConnectionError(f"The Dask scheduler at {address} was lost.") from error


def portable(call: Callable[[], Any]) -> Callable[[], Any]:
    """The call as bytes, which Dask neither opens on the scheduler nor parks on one worker."""
    return partial(_call_remotely, own_code(), cloudpickle.dumps(call))


def _call_remotely(code: bytes, packed: bytes) -> Any:
    if code != own_code():  # its results would be stored as this version's
        raise ImportError(
            "A Dask worker has another version of adaptive-toolbox. Install this one."
        )
    try:
        call = pickle.loads(packed)
    except (ImportError, AttributeError) as error:
        raise ImportError(f"A Dask worker lacks your code: {error}. Install it there.") from None
    with parallel_config("threading", n_jobs=1):  # or a forest's trees would be sent out again
        return call()
