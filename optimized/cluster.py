"""Run tasks on an existing Dask cluster, whose workers see the same files."""

from collections import deque
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import CancelledError
from contextlib import AbstractContextManager, nullcontext
from typing import Any, TypeVar

from segcert.reference.errors import InputError

Outcome = TypeVar("Outcome")

CONNECT_SECONDS = 10
WORKER_SECONDS = 120


def on_cluster(tasks: Sequence[Callable[[], Outcome]], cluster: Any) -> Generator[Outcome, None, None]:
    """The outcome of each task, in order. Dask runs the tasks of a lost worker again."""
    with _connected(cluster) as client:
        from distributed import KilledWorker

        # Not pure, so that Dask never answers with the result of an earlier run on files that have changed.
        futures = deque(client.submit(task, pure=False, priority=-place) for place, task in enumerate(tasks))
        try:
            _await_worker(client)
            while futures:
                yield futures.popleft().result()
        except KilledWorker as error:
            raise InputError(
                f"One task ended several Dask workers in turn ({error.last_worker.address} last). "
                "Give the workers more memory, or fewer threads."
            ) from None
        except ImportError as error:
            raise InputError(
                f"The Dask cluster cannot run segcert: {error}. Install it on every node."
            ) from None
        except (CancelledError, OSError) as error:
            raise InputError(f"The Dask cluster gave up the work ({error}). Check its scheduler.") from None
        finally:
            futures.clear()  # Dask cancels the tasks that nobody holds a future of.


def _connected(cluster: Any) -> AbstractContextManager[Any]:
    try:
        from distributed import Client
    except ImportError:
        raise InputError("A cluster needs Dask. In a clone of segcert, run: pip install '.[dask]'") from None
    if isinstance(cluster, Client):
        return nullcontext(cluster)
    if not isinstance(cluster, str) or not cluster.strip():
        raise InputError(f"{cluster!r} is neither a Dask client nor an address such as tcp://HOST:8786.")
    try:
        return Client(cluster, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError, TypeError) as error:
        raise InputError(
            f"No Dask scheduler answers at {cluster} ({error}). Check the address, as in tcp://HOST:8786."
        ) from None


def _await_worker(client: Any) -> None:
    """Called once the tasks are in, because an adaptive cluster starts workers only then."""
    try:
        client.wait_for_workers(1, timeout=WORKER_SECONDS)
    except TimeoutError:
        raise InputError(
            f"The Dask scheduler has had no worker for {WORKER_SECONDS} s. Start some with `dask worker`."
        ) from None
