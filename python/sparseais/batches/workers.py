# SPDX-License-Identifier: GPL-3.0-or-later
"""Who decodes the pieces: processes on this machine, or a Dask cluster."""

import multiprocessing
import os
import signal
import threading
from collections.abc import Callable
from concurrent.futures import CancelledError
from contextlib import suppress
from functools import partial
from multiprocessing import forkserver
from multiprocessing.connection import Connection
from typing import Protocol

from ..errors import InputError
from .piece import Heard, Piece, decode_piece

_POLL_S = 0.1
_CONNECT_PATIENCE_S, _WORKER_PATIENCE_S = 10, 60


class WorkerLostError(Exception):
    """The piece may well succeed with another worker."""


class Workers(Protocol):
    #: How many pieces they take at once.
    count: int

    def decode(
        self, piece: Piece, wanted: Callable[[], bool], progress: Callable[[int], None]
    ) -> Heard:
        """Waits for the result, in any thread. Raises CancelledError once it is not `wanted`."""

    def close(self) -> None: ...


class Processes:
    """A process for each piece. In a pool, one that is killed would take the others with it."""

    def __init__(self, count: int) -> None:
        self.count = count or len(os.sched_getaffinity(0))
        # This process has threads, so it cannot fork. The server loads GNU Radio once for all.
        self._context = multiprocessing.get_context("forkserver")
        self._context.set_forkserver_preload([__name__])
        forkserver.ensure_running()
        self._starting = threading.Lock()

    def decode(
        self, piece: Piece, wanted: Callable[[], bool], progress: Callable[[int], None]
    ) -> Heard:
        ours, theirs = self._context.Pipe(duplex=False)
        process = self._context.Process(target=_work, args=(piece, theirs), daemon=True)
        try:
            with self._starting, theirs:
                process.start()
            while wanted():
                match ours.recv() if ours.poll(_POLL_S) else None:
                    case Heard() as heard:
                        return heard
                    case Exception() as error:
                        raise error
                    case int(samples):
                        progress(samples)
            raise CancelledError
        except (EOFError, OSError):
            raise WorkerLostError("its worker was killed") from None
        finally:
            ours.close()
            if process.pid:
                process.kill()

    def close(self) -> None:
        pass


def _work(piece: Piece, pipe: Connection) -> None:
    # Ctrl-C is for the command, which ends its workers. If it is killed, the pipe breaks.
    os.setpgid(0, 0)
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    signal.signal(signal.SIGTTOU, signal.SIG_IGN)
    try:
        pipe.send(decode_piece(piece, pipe.send))
    except InputError as error:
        pipe.send(error)
    except Exception as error:
        pipe.send(WorkerLostError(_described(error)))


class Cluster:
    """The workers need this package, and must see each recording under the same path."""

    def __init__(self, address: str, count: int) -> None:
        try:
            import distributed
            from distributed.comm.addressing import get_address_host_port
        except ImportError:
            raise InputError(
                "--scheduler needs Dask: pip install 'gr-sparseais[cluster]'"
            ) from None
        try:
            # Given none, Dask would start a cluster; given a malformed one, it hangs as it ends.
            host, _ = get_address_host_port(address)
            if not host:
                raise ValueError("it names no host")
        except (ValueError, NotImplementedError):
            raise InputError(f"--scheduler takes tcp://HOST:PORT, not {address!r}") from None
        try:
            self._client = distributed.Client(
                address, timeout=_CONNECT_PATIENCE_S, set_as_default=False
            )
        except (OSError, ValueError, TypeError, RuntimeError) as error:
            raise InputError(f"cannot reach a Dask scheduler at {address}: {error}") from None
        try:
            self._client.wait_for_workers(1, timeout=_WORKER_PATIENCE_S)
        except TimeoutError:
            self.close()
            raise InputError(f"the Dask scheduler at {address} has no workers") from None
        self.count = count or max(1, sum(self._client.nthreads().values()))

    def decode(
        self, piece: Piece, wanted: Callable[[], bool], progress: Callable[[int], None]
    ) -> Heard:
        try:
            # Dask would take a dataclass apart, in search of other tasks.
            future = self._client.submit(partial(decode_piece, piece), pure=False)
            while wanted():
                with suppress(TimeoutError):
                    heard: Heard = future.result(timeout=5 * _POLL_S)
                    return heard
            future.cancel()
        except InputError:
            raise
        except Exception as error:
            raise WorkerLostError(_described(error)) from None
        raise CancelledError

    def close(self) -> None:
        self._client.close()


def _described(error: Exception) -> str:
    return f"{type(error).__name__}: {str(error).partition(chr(10))[0]}"
