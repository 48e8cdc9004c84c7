"""The system-call filter around candidate code.

It allows computing, reading files and talking on descriptors that are already open. With no shared memory,
writable file, new socket or signal, a child has nowhere to leave anything for the next one. It cannot change its
core or its limits either. A fork waits for the supervisor's consent (Linux 5.5 and later).
"""

import ctypes
import errno
import fcntl
import os
import platform
import struct
import sys

from heurforge.sandbox.harness.syscalls import NUMBERS

PR_SET_PDEATHSIG, PR_SET_DUMPABLE, PR_SET_NO_NEW_PRIVS = 1, 4, 38
_ARCHITECTURES = {"x86_64": (0, 0xC000003E), "aarch64": (1, 0xC00000B7)}
_LOAD, _IF_EQUAL, _IF_ANY_BIT, _RETURN = 0x20, 0x15, 0x45, 0x06
_ALLOW, _ASK, _ERRNO = 0x7FFF0000, 0x7FC00000, 0x00050000
_DENY = _ERRNO | errno.EPERM
_FORK_FLAGS = (0x01200011, 0x11)  # what glibc's and musl's fork() pass to clone
_WRITING = os.O_WRONLY | os.O_RDWR | os.O_CREAT | os.O_TRUNC
_MAP_SHARED = 1
_RECEIVE, _SEND = 0xC0502100, 0xC0182101  # SECCOMP_IOCTL_NOTIF_RECV and _SEND
LISTENER_TAKEN = (
    "Linux allows a process one seccomp listener, and another program holds it. WSL2 does so with mirrored networking: "
    "set networkingMode=nat under [wsl2] in .wslconfig, and run `wsl --shutdown`."
)

Instruction = tuple[int, int, int, int]


def prctl(option: int, value: int) -> None:
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(option, *map(ctypes.c_ulong, (value, 0, 0, 0)))


def install() -> int:
    """Confines this process and its children for good. Returns the descriptor on which forks ask for consent."""
    if sys.platform != "linux" or platform.machine() not in _ARCHITECTURES:
        raise OSError(f"no system-call filter for {sys.platform} on {platform.machine()}")
    column, architecture = _ARCHITECTURES[platform.machine()]
    program = [(_LOAD, 0, 0, 4), (_IF_EQUAL, 1, 0, architecture), (_RETURN, 0, 0, _DENY), (_LOAD, 0, 0, 0)]
    special = _special_rules()
    for name, numbers in NUMBERS.items():
        if (number := numbers[column]) is not None:
            rule = special.get(name, [(_RETURN, 0, 0, _ALLOW)])
            program += [(_IF_EQUAL, 0, len(rule), number), *rule]
    program.append((_RETURN, 0, 0, _DENY))
    code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *step) for step in program))
    header = ctypes.create_string_buffer(struct.pack("HP", len(program), ctypes.addressof(code)))
    prctl(PR_SET_NO_NEW_PRIVS, 1)
    set_filter, new_listener = 1, 8
    listener = ctypes.CDLL(None, use_errno=True).syscall(NUMBERS["seccomp"][column], set_filter, new_listener, header)
    if listener < 0 and ctypes.get_errno() == errno.EBUSY:
        raise OSError(LISTENER_TAKEN)
    if listener < 0:
        raise OSError(f"seccomp: {os.strerror(ctypes.get_errno())}")
    return int(listener)


def permit_fork(listener: int) -> None:
    request = bytearray(80)
    fcntl.ioctl(listener, _RECEIVE, request)
    carry_on = 1
    fcntl.ioctl(listener, _SEND, bytearray(request[:8] + struct.pack("qiI", 0, 0, carry_on)))


def _special_rules() -> dict[str, list[Instruction]]:
    return {
        "mmap": _unless_bits(3, _MAP_SHARED),
        "open": _unless_bits(1, _WRITING),
        "openat": _unless_bits(2, _WRITING),
        "fcntl": _if_among(1, (fcntl.F_GETFD, fcntl.F_SETFD, fcntl.F_GETFL)),
        "ioctl": _if_among(1, (0x5421, 0x5451)),  # FIONBIO, FIOCLEX
        "prctl": _if_among(0, (PR_SET_PDEATHSIG,)),
        "prlimit64": [(_LOAD, 0, 0, 36), (_IF_EQUAL, 0, 2, 0), *_if_among(2, (0,))],  # only with no new limit
        "clone": _if_among(0, _FORK_FLAGS, _ASK),
        "fork": [(_RETURN, 0, 0, _ASK)],
        "clone3": [(_RETURN, 0, 0, _ERRNO | errno.ENOSYS)],  # its flags are out of a filter's sight
        "sched_yield": [(_RETURN, 0, 0, _ERRNO | 0)],  # succeeds and does nothing: a core given away looks like load
        "seccomp": [(_RETURN, 0, 0, _DENY)],
    }


def _unless_bits(argument: int, bits: int) -> list[Instruction]:
    return [
        (_LOAD, 0, 0, 16 + 8 * argument),
        (_IF_ANY_BIT, 0, 1, bits),
        (_RETURN, 0, 0, _DENY),
        (_RETURN, 0, 0, _ALLOW),
    ]


def _if_among(argument: int, values: tuple[int, ...], action: int = _ALLOW) -> list[Instruction]:
    tests = [(_IF_EQUAL, len(values) - index, 0, value) for index, value in enumerate(values)]
    return [(_LOAD, 0, 0, 16 + 8 * argument), *tests, (_RETURN, 0, 0, _DENY), (_RETURN, 0, 0, action)]
