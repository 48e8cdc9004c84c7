"""Turns `--scheduler` into an executor."""

import contextlib
import logging
import pkgutil
import secrets

from distributed import Client
from distributed.comm.addressing import get_address_host_port, normalize_address

from heurforge import __version__
from heurforge.errors import InputError, SandboxError
from heurforge.problems.base import Data, Problem
from heurforge.problems.loading import problem_record
from heurforge.sandbox.base import Limits, Notify
from heurforge.sandbox.cluster.executor import ClusterExecutor
from heurforge.sandbox.cluster.remote import SessionSpec

CONNECT_SECONDS = 10
LEASE_SECONDS = 60.0


async def connect(
    address: str,
    problem: Problem,
    dummies: list[Data],
    *,
    trusted: bool,
    notify: Notify,
    sandbox: str = "auto",
    limits: Limits = Limits(),  # noqa: B008
) -> ClusterExecutor:
    """TLS certificates come from Dask's own configuration."""
    logging.getLogger("distributed.client").setLevel(logging.CRITICAL)  # a lost scheduler gets a message, no traceback
    client = await _client(_checked(address))
    session = f"heurforge-{secrets.token_hex(6)}"
    spec = SessionSpec(session, problem_record(problem), dummies, sandbox, trusted, limits, LEASE_SECONDS)
    executor = ClusterExecutor(client, spec, notify)
    try:
        await _check_scheduler(client)
        await executor.settle()
    except BaseException:
        await executor.close()
        raise
    return executor


def _checked(address: str) -> str:
    with contextlib.suppress(ValueError):
        full = normalize_address(address.strip().rstrip("/"))
        if full.startswith(("tcp://", "tls://")):
            host, port = get_address_host_port(full)
            if host and 0 < port < 65536:
                return full
    raise InputError(f"--scheduler takes an address such as tcp://127.0.0.1:8786 or tls://HOST:PORT, not {address!r}.")


async def _check_scheduler(client: Client) -> None:
    """It unpickles every task."""
    version = None
    with contextlib.suppress(ImportError):
        version = await client.run_on_scheduler(pkgutil.resolve_name, "heurforge:__version__")
    if version != __version__:
        found = f"heurforge {version}" if version else "no heurforge"
        raise SandboxError(f"The scheduler has {found}. Install heurforge {__version__} there, as on this machine.")


async def _client(address: str) -> Client:
    try:
        client: Client = await Client(
            address, asynchronous=True, set_as_default=False, timeout=CONNECT_SECONDS, name="heurforge"
        )
    except (OSError, TypeError, ValueError, RuntimeError) as error:  # the last three for missing certificates
        raise SandboxError(
            f"No Dask scheduler answers at {address}: {error.__cause__ or error}. Check the address, that "
            "`dask scheduler` is running, and for tls:// the certificates in Dask's configuration."
        ) from None
    return client
