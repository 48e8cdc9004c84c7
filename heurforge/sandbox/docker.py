"""The harness in a container. Nothing is mounted from the host, so a remote engine works like a local one."""

import contextlib
import os
import platform
import secrets
import socket
import struct
from collections.abc import Iterator
from typing import Any

import docker

from heurforge.errors import SandboxError
from heurforge.sandbox.base import (
    ENVIRONMENT,
    LOADED_MECHANISMS,
    SANDBOXED,
    SUPERVISOR,
    TRIAL,
    WARM,
    Channel,
    Limits,
    Notify,
    NotInstalled,
    compiling,
    last_line,
)
from heurforge.sandbox.image import ensure_image

OWNER = "heurforge.owner"
"""A container's label: the host and process that started it."""
NO_CPUSET = (
    "A rootless engine can pin a core only if systemd delegates cpuset: put `Delegate=cpu cpuset io memory pids` under "
    "[Service] in /etc/systemd/system/user@.service.d/delegate.conf, and log in again."
)


@contextlib.contextmanager
def engine(error_type: type[SandboxError] = SandboxError) -> Iterator[None]:
    try:
        yield
    except (docker.errors.DockerException, OSError) as error:
        remedy = f" {NO_CPUSET}" if "cpuset" in str(error) else ""
        raise error_type(f"The Docker engine does not answer as it should: {error}{remedy}") from None


class DockerChannel:
    def __init__(self, container: Any) -> None:
        self._container, self._errors = container, b""
        self._attached = container.attach_socket(params={"stdin": 1, "stdout": 1, "stderr": 1, "stream": 1})
        self._socket = getattr(self._attached, "_sock", self._attached)
        try:
            container.start()
        except BaseException:
            self._attached.close()
            raise

    def send(self, data: bytes) -> None:
        self._socket.settimeout(60)
        self._socket.sendall(data)

    def receive(self, timeout: float) -> bytes:
        """The engine sends output in parts, each behind a header with its stream and length."""
        self._socket.settimeout(timeout)
        while True:
            stream, length = struct.unpack(">BxxxI", self._exactly(8))
            if stream == 1 and length:
                return self._exactly(length)
            self._errors = (self._errors + self._exactly(length))[-2000:]

    def close(self) -> str:
        with contextlib.suppress(OSError):
            self._socket.shutdown(socket.SHUT_RDWR)
        self._attached.close()
        self._socket.close()
        with contextlib.suppress(SandboxError), engine():  # it also removes itself when its input ends
            try:
                self._container.remove(force=True)
            except docker.errors.APIError:
                self._container.wait(condition="removed", timeout=10)
        return self._errors.decode(errors="replace")

    def _exactly(self, count: int) -> bytes:
        data = b""
        while len(data) < count:
            if not (chunk := self._socket.recv(count - len(data))):
                raise ConnectionError("the container has gone")
            data += chunk
        return data


class DockerSandbox:
    name = "docker"
    isolated = True

    def __init__(self, notify: Notify) -> None:
        """Builds the image and starts it once, since an engine that answers may be unable to do either."""
        self._strays: set[str] = set()
        """The names of containers whose start failed. An engine that went away meanwhile may still hold them."""
        with engine(NotInstalled):
            self._client = docker.from_env()
        with engine():
            self._cores = int(self._client.info()["NCPU"])
            self._remove_orphans()
            self._tags = ensure_image(self._client, notify)
        self._try_to_start()

    def cores(self) -> list[int]:
        return list(range(self._cores))

    def warm(self, package: str, notify: Notify) -> None:
        with self._naming() as name:
            container = self._create([*WARM, package], "rw", {}, name=name)
            try:
                container.start()
                for line in container.logs(stream=True, follow=True, stderr=False):
                    if line.startswith(b"compiling"):
                        notify(compiling(package))
                if container.wait()["StatusCode"]:
                    raise SandboxError(f"The {package} kernels did not compile: {container.logs().decode()[-1500:]}")
            finally:
                container.remove(force=True)

    def start(self, core: int, limits: Limits) -> Channel:
        with self._naming() as name:
            container = self._create(
                [*SUPERVISOR, str(core), "strict"],
                "ro",
                SANDBOXED,
                name=name,
                stdin_open=True,
                auto_remove=True,
                log_config={"type": "none"},
                **_resources(core, limits),
            )
            return DockerChannel(container)

    def _try_to_start(self) -> None:
        with self._naming() as name:
            container = self._create(list(TRIAL), "ro", SANDBOXED, name=name, **_resources(0, Limits()))
            try:
                container.start()
                if container.wait()["StatusCode"]:
                    cause = last_line(container.logs().decode(errors="replace"))
                    raise SandboxError(f"The Docker image cannot confine code here: {cause}")
            finally:
                container.remove(force=True)

    @contextlib.contextmanager
    def _naming(self) -> Iterator[str]:
        name = f"heurforge-{secrets.token_hex(6)}"
        with engine():
            for stray in list(self._strays):
                with contextlib.suppress(docker.errors.APIError):
                    self._client.api.remove_container(stray, force=True)
                self._strays.discard(stray)
            try:
                yield name
            except BaseException:
                self._strays.add(name)
                raise

    def _create(self, arguments: list[str], cache_mode: str, variables: dict[str, str], **options: Any) -> Any:
        libraries, image = self._tags
        return self._client.containers.create(
            image,
            arguments,
            entrypoint="python",
            environment=ENVIRONMENT | variables | {"PYTHONPATH": "/site", "HEURFORGE_CACHE": "/cache"},
            volumes={f"heurforge-kernels-{libraries.partition(':')[2]}": {"bind": "/cache", "mode": cache_mode}},
            labels={OWNER: f"{platform.node()}:{os.getpid()}"},
            hostname="sandbox",
            user="65534:65534",
            network_mode="none",
            ipc_mode="none",
            read_only=True,
            cap_drop=["ALL"],
            security_opt=["no-new-privileges"],
            pids_limit=64,
            use_config_proxy=False,
            **options,
        )

    def _remove_orphans(self) -> None:
        """A process that was killed between creating and starting a container leaves it behind."""
        for entry in self._client.api.containers(all=True, filters={"label": OWNER}):
            host, _, pid = entry["Labels"][OWNER].rpartition(":")
            if host == platform.node() and not _alive(int(pid)):
                with contextlib.suppress(docker.errors.APIError):
                    self._client.api.remove_container(entry["Id"], force=True)


def _resources(core: int, limits: Limits) -> dict[str, str]:
    memory = f"{(limits.memory_mb + 256) * (LOADED_MECHANISMS + 1)}m"  # for the whole container: each process has a cap
    return {"cpuset_cpus": str(core), "mem_limit": memory, "memswap_limit": memory}


def _alive(pid: int) -> bool:
    try:
        os.kill(pid, 0)
    except OSError as error:
        return isinstance(error, PermissionError)
    return True
