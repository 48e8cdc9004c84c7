"""Builds the Docker executor's image: the base, numpy and numba, then the harness."""

import hashlib
import importlib.metadata
import io
import os
import tarfile
from pathlib import Path
from typing import Any

import docker

import heurforge
from heurforge.errors import SandboxError
from heurforge.sandbox.base import Notify

DEFAULT_BASE = "python:3.12-slim"
PACKAGE = Path(heurforge.__file__).parent
INSIDE = ("*.py", "sandbox/__init__.py", "sandbox/harness/*.py", "solvers/*.py", "solvers/kernels/**/*.py")


def ensure_image(client: Any, notify: Notify) -> tuple[str, str]:
    """Returns the tags of the image with the libraries, and of the one with the harness on top."""
    base = os.environ.get("HEURFORGE_DOCKER_BASE") or DEFAULT_BASE
    pins = " ".join(f"{name}=={importlib.metadata.version(name)}" for name in ("numpy", "numba"))
    install = f"RUN python -m pip install --no-cache-dir --target /site {pins}"
    wheels = {}
    if folder := os.environ.get("HEURFORGE_DOCKER_WHEELS"):
        wheels = {f"wheels/{path.name}": path for path in sorted(Path(folder).glob("*.whl"))}
        install = f"COPY wheels /wheels\n{install} --no-index --find-links /wheels"
    libraries = _build(client, "heurforge-libraries", f"FROM {base}\n{install}", wheels, "", notify)
    sources = {f"heurforge/{p.relative_to(PACKAGE)}": p for pattern in INSIDE for p in sorted(PACKAGE.glob(pattern))}
    recipe = (
        f"FROM {libraries}\nCOPY heurforge /site/heurforge\n"
        "RUN python -m compileall -q /site/heurforge && mkdir /cache && chown 65534 /cache"
    )
    content = hashlib.sha256(b"".join(path.read_bytes() for path in sources.values())).hexdigest()
    return libraries, _build(client, "heurforge-executor", recipe, sources, content, notify)


def _build(client: Any, name: str, recipe: str, files: dict[str, Path], content: str, notify: Notify) -> str:
    tag = f"{name}:{hashlib.sha256((recipe + content).encode()).hexdigest()[:12]}"
    if client.images.list(tag):
        return tag
    notify(f"Building the Docker image {name}; this happens once per install")
    context = io.BytesIO()
    with tarfile.open(fileobj=context, mode="w") as archive:
        bodies = {inside: outside.read_bytes() for inside, outside in files.items()}
        bodies["Dockerfile"] = recipe.encode()
        for path, body in bodies.items():
            entry = tarfile.TarInfo(path)
            entry.size = len(body)
            archive.addfile(entry, io.BytesIO(body))
    context.seek(0)
    network = None if "pip install" in recipe and not files else "none"
    try:
        client.images.build(fileobj=context, custom_context=True, tag=tag, forcerm=True, network_mode=network)
    except docker.errors.BuildError as error:
        log = "".join(entry.get("stream", "") for entry in error.build_log)[-800:]
        raise SandboxError(
            f"The Docker image did not build: {error.msg}\n{log}\nHEURFORGE_DOCKER_BASE names another base image with "
            "Python 3.11 or later, and HEURFORGE_DOCKER_WHEELS a folder with numpy, numba and llvmlite wheels."
        ) from None
    return tag
