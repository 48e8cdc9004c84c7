"""Machines on which a sandbox is installed and still does not work. The messages are those that their users report."""

import json
import shutil
import socketserver
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler

import pytest

from heurforge.errors import SandboxError
from heurforge.sandbox.choose import choose_sandbox
from tests.support.needs import need_sandbox

NO_PULL = "pull access denied for python"
NO_CPUSET = "crun: controller `cpuset` is not available under /sys/fs/cgroup/user.slice"


class Engine(BaseHTTPRequestHandler):
    """Answers as a Docker engine does, up to the step that `server.failure` names."""

    def answer(self):
        self.rfile.read(int(self.headers.get("Content-Length", 0)))
        path = self.path.partition("?")[0]
        answers = {
            "/version": {"ApiVersion": "1.41"},
            "/info": {"NCPU": 2},
            "/containers/json": [],
            "/images/json": [] if self.server.failure == NO_PULL else [{"Id": "one"}],
            "/build": {"error": NO_PULL},
            "/start": {"message": NO_CPUSET},
        }
        body = next((value for ending, value in answers.items() if path.endswith(ending)), {"Id": "one"})
        self.send_response(500 if path.endswith("/start") else 200)
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())

    do_GET = do_POST = do_DELETE = answer

    def log_message(self, *_):
        pass


@pytest.fixture
def no_engine(monkeypatch, tmp_path_factory):
    path = tmp_path_factory.mktemp("engine") / "sock"
    monkeypatch.setenv("DOCKER_HOST", f"unix://{path}")
    monkeypatch.delenv("HEURFORGE_DOCKER_WHEELS", raising=False)
    return path


@pytest.fixture
def engine(no_engine):
    with socketserver.UnixStreamServer(str(no_engine), Engine) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.shutdown()


@pytest.mark.parametrize(("failure", "remedy"), [(NO_PULL, "HEURFORGE_DOCKER_BASE"), (NO_CPUSET, "Delegate=")])
def test_auto_goes_on_from_an_engine_that_cannot_run_the_image_and_says_why(engine, failure, remedy):
    need_sandbox("bubblewrap")
    engine.failure, said = failure, []
    assert choose_sandbox("auto", trusted=False, notify=said.append).name == "bubblewrap"
    assert said[-1].startswith("Using the bubblewrap sandbox.") and failure in said[-1] and remedy in said[-1]
    with pytest.raises(SandboxError, match=remedy):
        choose_sandbox("docker", trusted=False, notify=print)


def test_auto_says_nothing_of_an_engine_that_is_not_there(no_engine):
    need_sandbox("bubblewrap")
    said = []
    assert choose_sandbox("auto", trusted=False, notify=said.append).name == "bubblewrap"
    assert said == []


@pytest.mark.parametrize(
    ("message", "apparmor"),
    [
        ("bwrap: setting up uid map: Permission denied", True),
        ("bwrap: loopback: Failed RTM_NEWADDR: Operation not permitted", True),
        ("bwrap: Unknown option --as-pid-1", False),
    ],
)
def test_apparmor_is_named_for_its_own_symptoms(no_engine, monkeypatch, tmp_path, message, apparmor):
    program = tmp_path / "bwrap"
    program.write_text(f"#!{shutil.which('sh')}\necho '{message}' >&2\nexit 1\n")
    program.chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(SandboxError, match=message) as raised:
        choose_sandbox("auto", trusted=False, notify=print)
    assert ("/etc/apparmor.d/bwrap" in str(raised.value)) == apparmor


UNDER_A_LISTENER = """
import ctypes, platform, struct, subprocess, sys
from heurforge.sandbox.harness import seccomp

allow_all = ctypes.create_string_buffer(struct.pack("HBBI", 0x06, 0, 0, 0x7FFF0000))
program = ctypes.create_string_buffer(struct.pack("HP", 1, ctypes.addressof(allow_all)))
seccomp.prctl(seccomp.PR_SET_NO_NEW_PRIVS, 1)
assert ctypes.CDLL(None).syscall({"x86_64": 317, "aarch64": 277}[platform.machine()], 1, 8, program) > 0
sys.exit(subprocess.call([sys.executable, "-m", "heurforge", "doctor", "--sandbox", "bubblewrap"]))
"""


@pytest.mark.slow
def test_doctor_names_wsl_when_the_seccomp_listener_is_taken():
    need_sandbox("bubblewrap")
    done = subprocess.run([sys.executable, "-c", UNDER_A_LISTENER], capture_output=True, text=True)
    assert done.returncode != 0
    assert "one seccomp listener" in done.stderr and "networkingMode=nat" in done.stderr
