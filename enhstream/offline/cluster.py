"""The workers of a Dask scheduler. They need enhstream, any plugins, and the data at the same paths."""

from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager, suppress
from functools import partial
from time import monotonic
from typing import Any

from enhstream.errors import PoolError, UserError, WorkerDied, missing_extra

try:
    from distributed import Client, KilledWorker
    from distributed.comm import CommClosedError
except ImportError:
    raise missing_extra("--scheduler needs Dask", "cluster") from None

ANSWER_SECONDS = 5
WORKER_SECONDS = 60
RETURN_SECONDS = 20
"""How long workers that have died get to start again."""


@contextmanager
def workers_of(address: str, wrapper: Callable[..., Any]) -> Iterator[list[Callable[..., Any]]]:
    """For each of their threads, a function that has `wrapper` make a call there, or else wherever it can."""
    try:
        client = Client(address, timeout=ANSWER_SECONDS, set_as_default=False)
    except OSError, ValueError:
        raise UserError(
            f"no Dask scheduler answers at {address}. Start one with 'dask scheduler', "
            "and give the address that it prints, such as tcp://HOST:8786"
        ) from None

    def run(home: str, call: Callable[[], Any]) -> Any:
        try:
            future = client.submit(wrapper, call, pure=False, workers=home, allow_other_workers=True)
            alone_since = monotonic()
            while not future.done():
                with suppress(TimeoutError):
                    future.exception(timeout=1)
                if future.done() or client.nthreads():
                    alone_since = monotonic()
                elif monotonic() - alone_since > RETURN_SECONDS:
                    raise PoolError("the Dask workers have all gone; start some, and run this command again")
            return future.result()
        except KilledWorker:
            raise WorkerDied("each Dask worker that took this work died") from None
        except CancelledError, CommClosedError:
            raise PoolError("the Dask scheduler has gone; start it, and run this command again") from None

    with client:
        try:
            client.wait_for_workers(1, timeout=WORKER_SECONDS)
        except TimeoutError:
            raise UserError(
                f"the scheduler has no workers. Start some with 'dask worker {address}'"
            ) from None
        yield [partial(run, home) for home, count in sorted(client.nthreads().items()) for _ in range(count)]
