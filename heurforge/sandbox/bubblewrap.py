"""The harness in new namespaces, which hold only the interpreter, its libraries and the kernel cache, read-only."""

import shutil
import subprocess
import sys
from pathlib import Path

from heurforge.errors import SandboxError
from heurforge.sandbox.base import ENVIRONMENT, SANDBOXED, SUPERVISOR, TRIAL, Channel, Limits, NotInstalled, last_line
from heurforge.sandbox.process import ProcessChannel, ProcessSandbox, package_folders
from heurforge.solvers.cache import cache_root

APPARMOR_SYMPTOMS = ("setting up uid map: Permission denied", "Failed RTM_NEWADDR")


class BubblewrapSandbox(ProcessSandbox):
    name = "bubblewrap"
    isolated = True

    def __init__(self) -> None:
        if not (program := shutil.which("bwrap")):
            raise NotInstalled("bubblewrap is not installed (on Debian or Ubuntu: apt install bubblewrap).")
        (cache_root() / "kernels").mkdir(parents=True, exist_ok=True)
        self._command = [program, *_arguments()]
        trial = subprocess.run([*self._command, *TRIAL], env=_environment(), capture_output=True, text=True)
        if trial.returncode:
            cause = last_line(trial.stderr)
            if any(symptom in cause for symptom in APPARMOR_SYMPTOMS):
                cause += (
                    ". On Ubuntu 23.10 and later, AppArmor denies it user namespaces. To allow them, save "
                    f"`abi <abi/4.0>, profile bwrap {Path(program).resolve()} flags=(unconfined) {{ userns, }}` "
                    "as /etc/apparmor.d/bwrap, and run `sudo systemctl reload apparmor`."
                )
            raise SandboxError(f"bubblewrap cannot start here: {cause}")

    def start(self, core: int, limits: Limits) -> Channel:
        return ProcessChannel([*self._command, *SUPERVISOR, str(core), "strict"], _environment())


def _environment() -> dict[str, str]:
    inside = {"PYTHONPATH": "/site", "HEURFORGE_CACHE": "/cache", "LD_LIBRARY_PATH": f"{_prefix()}/lib"}
    return ENVIRONMENT | SANDBOXED | inside


def _prefix() -> Path:
    return Path(sys.base_prefix).resolve()


def _arguments() -> list[str]:
    python = Path(getattr(sys, "_base_executable", sys.executable)).resolve()
    system = ["/lib", "/lib64", "/usr/lib", "/usr/lib64", "/usr/local/lib", "/etc/ld.so.cache", "/etc/alternatives"]
    mounts = {path: path for path in map(str, [*system, _prefix() / "lib", _prefix() / "lib64", python])}
    for folder in package_folders():
        mounts |= {f"/site/{folder.name}{suffix}": f"{folder}{suffix}" for suffix in ("", ".libs")}
    mounts["/cache/kernels"] = str(cache_root() / "kernels")
    arguments = ["--unshare-all", "--as-pid-1", "--new-session", "--cap-drop", "ALL", "--hostname", "sandbox"]
    for inside, outside in mounts.items():
        arguments += ["--ro-bind-try", outside, inside]
    arguments += ["--proc", "/proc", "--dev", "/dev", "--remount-ro", "/dev", "--remount-ro", "/", "--chdir", "/"]
    return [*arguments, str(python)]
