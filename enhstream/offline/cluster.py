"""A pool on the workers of a Dask scheduler."""

from collections.abc import Callable
from concurrent.futures import CancelledError
from dataclasses import dataclass
from typing import Any

from enhstream.offline.pool import Pending, PoolError, on_one_thread
from enhstream.stream.errors import StageError, UserError

try:
    from distributed import Client, Future, KilledWorker
except ImportError:
    raise UserError("--scheduler needs Dask: install it with pip install 'enhstream[cluster]'") from None

ANSWER_SECONDS = 5
WORKER_SECONDS = 60


class Cluster:
    """Workers need enhstream, any plugins, and the data at the same paths. Dask redoes a lost one's calls."""

    def __init__(self, address: str) -> None:
        try:
            self._client = Client(address, timeout=ANSWER_SECONDS, set_as_default=False)
        except (OSError, ValueError):
            raise UserError(
                f"no Dask scheduler answers at {address}. Start one with 'dask scheduler', "
                "and give the address that it prints, such as tcp://HOST:8786"
            ) from None
        try:
            self._client.wait_for_workers(1, timeout=WORKER_SECONDS)
        except TimeoutError:
            self.close()
            raise UserError(
                f"the scheduler has no workers. Start some with 'dask worker {address}'"
            ) from None
        threads = self._client.nthreads()
        self._slots = [worker for worker in sorted(threads) for _ in range(threads[worker])]
        self.size = len(self._slots)

    def submit(self, call: Callable[[], Any], key: int | None = None) -> Pending:
        home = {} if key is None else {"workers": self._slots[key % self.size], "allow_other_workers": True}
        return _Remote(self._client.submit(on_one_thread, call, pure=False, **home))

    def close(self) -> None:
        self._client.close()


@dataclass
class _Remote:
    future: Future

    def result(self) -> Any:
        try:
            return self.future.result()
        except KilledWorker:
            raise StageError("each Dask worker that took this work died") from None
        except CancelledError:
            raise PoolError("the Dask scheduler has gone; start it, and run this command again") from None
