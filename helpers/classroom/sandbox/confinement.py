"""Restrict this process and its children: files with Landlock, system calls with seccomp."""

import ctypes
import errno
import fcntl
import os
import resource
import signal
import struct
import sys
import termios
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import msgspec

import helpers

MOST_MEMORY = 4 << 30
SHARED_BYTES = 1 << 30  # of a whole program's pinned and managed memory, over all its runs
_LARGEST_FILE = 64 << 20

# From <linux/landlock.h> and <linux/prctl.h>. The calls have these numbers on every architecture.
_CREATE_RULESET, _ADD_RULE, _RESTRICT_SELF = 444, 445, 446
_EXECUTE, _WRITE_FILE, _READ_FILE, _READ_DIR = 1, 2, 4, 8
_REMOVE_DIR, _REMOVE_FILE, _MAKE_DIR, _MAKE_REG = 1 << 4, 1 << 5, 1 << 7, 1 << 8
_REFER, _TRUNCATE = 1 << 13, 1 << 14
_ABI, _EVERY_RIGHT = 3, (1 << 15) - 1  # the first version that can refuse to truncate a file
_FILE_RIGHTS = _EXECUTE | _WRITE_FILE | _READ_FILE | _TRUNCATE
_READ = _EXECUTE | _READ_FILE | _READ_DIR
_WRITE = _READ | _FILE_RIGHTS | _REMOVE_DIR | _REMOVE_FILE | _MAKE_DIR | _MAKE_REG | _REFER
_PR_SET_PDEATHSIG, _PR_SET_NO_NEW_PRIVS = 1, 38
_NEW_NAMESPACES = 0x7E020000  # the CLONE_NEW* flags

_SYSTEM = """
    /usr /bin /lib /lib64 /etc/ld.so.cache /etc/alternatives /etc/localtime /etc/OpenCL
    /dev/urandom /proc/cpuinfo /proc/meminfo /sys/devices/system/cpu /sys/devices/system/node
"""
# Any other call fails. None of these makes a socket, reaches another process, or changes a file's
# mode, owner or times, which Landlock would not stop.
_CALLS = """
    access arch_prctl brk chdir clock_getres clock_gettime clock_nanosleep close close_range creat
    dup dup2 dup3 exit exit_group faccessat faccessat2 fadvise64 fchdir fdatasync flock fstat
    fstatfs fsync ftruncate futex getcpu getcwd getdents64 getegid geteuid getgid getitimer getpgrp
    getpid getppid getrandom getrlimit getrusage gettid gettimeofday getuid lseek lstat madvise
    mincore mkdir mkdirat mmap mprotect mremap msync munmap nanosleep newfstatat open openat pause
    pipe pipe2 poll ppoll pread64 pselect6 pwrite64 read readlink readlinkat readv rename renameat
    renameat2 restart_syscall rmdir rseq rt_sigaction rt_sigprocmask rt_sigreturn rt_sigsuspend
    sched_getaffinity sched_yield select set_robust_list set_tid_address setitimer sigaltstack stat
    statfs statx sysinfo time times umask uname unlink unlinkat wait4 waitid write writev
"""
_FCNTL = (fcntl.F_DUPFD, fcntl.F_DUPFD_CLOEXEC, fcntl.F_GETFD, fcntl.F_SETFD, fcntl.F_GETFL)
_IOCTL = (termios.FIOCLEX, termios.FIONCLEX, termios.FIONBIO, termios.TCGETS)

_libc = ctypes.CDLL(None, use_errno=True)


class Policy(msgspec.Struct):
    """What a process may use, besides the system's programs and this Python environment."""

    scratch: str  # the only folder that it can write
    readable: list[str]
    hidden: list[str]  # left out of any readable folder that holds them
    starts_programs: bool  # or threads


def obstacle() -> str:
    """Why this machine cannot confine a process, or nothing if it can."""
    if _libc.syscall(_CREATE_RULESET, None, ctypes.c_size_t(0), 1) < _ABI:
        return "it needs Landlock, as Linux 6.2 and newer have it"
    try:
        import pyseccomp  # noqa: F401
    except (ImportError, RuntimeError):
        return "it needs pyseccomp and libseccomp (`sudo apt install libseccomp2`)"
    return ""


def confine(policy: Policy | None) -> None:
    """Call this before any thread starts. With no policy, only the limits on resources apply."""
    _libc.prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)
    lower_limit(resource.RLIMIT_CORE, 0)
    lower_limit(resource.RLIMIT_DATA, MOST_MEMORY)
    lower_limit(resource.RLIMIT_FSIZE, _LARGEST_FILE)
    if policy:
        lower_limit(resource.RLIMIT_NOFILE, 64)
        import pyseccomp  # noqa: F401  # it runs ldconfig, which is out of reach afterwards

        _restrict_files(policy)
        _restrict_calls(policy.starts_programs)


def lower_limit(kind: int, most: int, grace: int = 0) -> None:
    hard = resource.getrlimit(kind)[1]
    if hard == resource.RLIM_INFINITY or hard > most + grace:
        resource.setrlimit(kind, (most, most + grace))


def _checked(result: int) -> int:
    if result < 0:
        raise OSError(ctypes.get_errno(), f"Landlock: {os.strerror(ctypes.get_errno())}")
    return result


def _without(path: Path, hidden: list[Path]) -> Iterator[tuple[Path, int]]:
    """Landlock can only allow. So a folder that holds something hidden is allowed part by part."""
    if path in hidden:
        return
    if not any(secret.is_relative_to(path) for secret in hidden):
        yield path, _READ
    elif path.is_dir():
        yield path, _READ_DIR
        for part in path.iterdir():
            if not part.is_symlink():
                yield from _without(part, hidden)


def _rules(policy: Policy) -> Iterator[tuple[Path, int]]:
    packages = [entry for entry in sys.path if entry and any(Path(entry).glob("*.dist-info"))]
    python = [sys.prefix, sys.base_prefix, *packages, *helpers.__path__]
    hidden = [Path(path).resolve() for path in policy.hidden]
    for path in {Path(path).resolve() for path in (*_SYSTEM.split(), *python, *policy.readable)}:
        yield from _without(path, hidden)
    yield Path(policy.scratch), _WRITE
    yield Path(os.devnull), _FILE_RIGHTS


def _restrict_files(policy: Policy) -> None:
    handled = struct.pack("=Q", _EVERY_RIGHT)
    ruleset = _checked(_libc.syscall(_CREATE_RULESET, handled, ctypes.c_size_t(len(handled)), 0))
    for path, rights in _rules(policy):
        with suppress(FileNotFoundError, PermissionError):
            opened = os.open(path, os.O_PATH)
            rule = struct.pack("=Qi", rights if path.is_dir() else rights & _FILE_RIGHTS, opened)
            _checked(_libc.syscall(_ADD_RULE, ruleset, 1, rule, 0))
            os.close(opened)
    _checked(_libc.prctl(_PR_SET_NO_NEW_PRIVS, *map(ctypes.c_ulong, (1, 0, 0, 0))))
    _checked(_libc.syscall(_RESTRICT_SELF, ruleset, 0))
    os.close(ruleset)


def _restrict_calls(starts_programs: bool) -> None:
    from pyseccomp import ALLOW, EQ, ERRNO, MASKED_EQ, NE, Arg, SyscallFilter

    rules = SyscallFilter(ERRNO(errno.EPERM))
    for call in _CALLS.split() + ["execve", "fork", "vfork", "memfd_create"] * starts_programs:
        rules.add_rule(ALLOW, call)
    if starts_programs:
        rules.add_rule(ALLOW, "clone", Arg(0, MASKED_EQ, _NEW_NAMESPACES, 0))
    rules.add_rule(ERRNO(errno.ENOSYS), "clone3")  # glibc then uses clone, whose flags can be seen
    for call, commands in {"fcntl": _FCNTL, "ioctl": _IOCTL}.items():
        for command in commands:
            rules.add_rule(ALLOW, call, Arg(1, EQ, command))
    rules.add_rule(ALLOW, "prlimit64", Arg(0, EQ, 0), Arg(2, EQ, 0))  # to read its own limits
    for call in ("kill", "tgkill"):
        rules.add_rule(ALLOW, call, Arg(0, EQ, os.getpid()))
        rules.add_rule(ERRNO(errno.ESRCH), call, Arg(0, NE, os.getpid()))
    for call in ("setsid", "setpgid"):  # they seem to work, but nothing leaves the process group
        rules.add_rule(ERRNO(0), call)
    rules.load()
