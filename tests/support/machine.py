"""A home folder of its own, in which to run the real scripts."""

import contextlib
import json
import os
import re
import resource
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import psutil
import pytest

from mw_cli.confinement.confining import can_confine
from tests.support.privacy import SECRET

PROJECT = Path(__file__).parents[2]
SCRIPTS = Path(sys.executable).parent
GIT_FOLDER = Path(shutil.which("git") or "/usr/bin/git").parent
PROGRAMS = ("mw-cli", "mw-facts", "mw-follow-turn", "mw-herdr-client", "mw-notify", "mw-reporter")
# What pip and uv need to reach a package index from here.
INDEX_SETTINGS = {
    name: value
    for name, value in os.environ.items()
    if name.upper().startswith(
        ("PIP_", "UV_", "SSL_", "REQUESTS_CA", "HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY")
    )
}
needs_confinement = pytest.mark.skipif(not can_confine(), reason="this machine cannot confine")

# A script names an exception in one line and exits 70, and the reporter names it as its kind of failure.
CRASH = re.compile(
    r"(?m)Traceback|(?:^|['\"]|\\n)mw-[a-z-]+: [A-Z]\w*(?:Error|Exception): |unavailable \([A-Z]"
)
# A supervisor outlives its own faults and those of a stream's reader, and names them in its log.
OUR_FAULT = re.compile("the supervisor crashed|(?:an event of \\w+|the output) could not be read")


class Machine:
    def __init__(self, parent="/tmp"):
        """A socket's path must be short, and so must that of the home's `parent`."""
        self.home = Path(tempfile.mkdtemp(prefix="mw-", dir=parent)).resolve()
        self.socket = self.home / ".config/herdr/herdr.sock"
        self.host_root = self.home / ".local/share/mac-worker/host"
        data = "Library/Application Support" if sys.platform == "darwin" else ".local/share"
        self.own_root = self.home / data / "mw-herdr"
        self.folder = self.home / "shop"
        self.folder.mkdir()
        self.env = {
            "HOME": str(self.home),
            "PATH": f"{self.home}/bin:{SCRIPTS}:{GIT_FOLDER}:/usr/bin:/bin",
            "LANG": "C.UTF-8",
            "TERM": "xterm",
            "SHELL": "/bin/sh",
            "GOPATH": f"{self.home}/gopath",  # The tests make `~/go` to let a held agent go on.
            "AGENT_API_KEY": SECRET,
        }
        self._started = []
        if not can_confine():
            self.settings("")

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for process in self._started:
            process.terminate()
            with contextlib.suppress(subprocess.TimeoutExpired):
                process.wait(2)
            process.kill()
            process.__exit__(None, None, None)
        for process in self.processes():
            with contextlib.suppress(psutil.Error):
                process.kill()
        logs = [path.read_text() for path in self.own_root.glob("jobs/*/*/*/supervisor.log")]
        shutil.rmtree(self.home, ignore_errors=True)
        assert not [log for log in logs if OUR_FAULT.search(log) or CRASH.search(log)], logs

    def processes(self):
        """All that live with this home, the detached ones included."""
        return [
            process
            for process in psutil.process_iter(["environ", "cmdline"])
            if (process.info["environ"] or {}).get("HOME") == str(self.home) and process.pid != os.getpid()
        ]

    def run(self, *argv, env=None, stdin="", text=True, timeout=120, may_crash=False, **options):
        done = subprocess.run(
            argv,
            env=self.env | (env or {}),
            input=stdin if text or stdin else b"",
            capture_output=True,
            encoding="utf-8" if text else None,
            timeout=timeout,
            **{"cwd": self.folder, **options},
        )
        assert may_crash or not CRASH.search(str(done.stderr)), done.stderr
        assert may_crash or done.returncode != 70, done.stderr
        return done

    def json(self, *argv, **options):
        done = self.run(*argv, **options)
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout)

    def start(self, *argv, env=None, **options):
        """In the background, until the test ends."""
        pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        process = subprocess.Popen(argv, env=self.env | (env or {}), cwd=self.folder, **pipes | options)
        self._started.append(process)
        return process

    def write(self, name, content):
        path = self.home / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    def settings(self, text):
        """Where this machine cannot confine, the tests that are not about that do without."""
        unconfined = b"" if can_confine() else b'\n[projects."/"]\nconfine = false\n'
        self.write(
            ".config/mw-herdr/config.toml", (text.encode() if isinstance(text, str) else text) + unconfined
        )

    def program(self, name, script):
        """A shell script, first on PATH."""
        path = self.write(f"bin/{name}", f"#!/bin/sh\n{script}\n")
        path.chmod(0o755)
        return path


def wait_for(condition, seconds=20):
    """The condition's first true value."""
    give_up_at = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < give_up_at, f"not within {seconds} s"
        time.sleep(0.03)
    return value


@contextlib.contextmanager
def within(seconds):
    began = time.monotonic()
    yield
    assert time.monotonic() - began < seconds


def assert_refused(done, code, naming):
    assert (done.returncode, done.stdout) == (code, "")
    assert done.stderr.count("\n") == 1
    assert naming in done.stderr


def state_of(pid):
    """The letter that `ps` gives a process, or none once it has been reaped."""
    done = subprocess.run(["ps", "-o", "stat=", "-p", str(pid)], capture_output=True, text=True)
    return done.stdout.strip()[:1]


def is_alive(pid):
    return state_of(pid) not in ("", "Z")


def needs(program):
    found = shutil.which(program, path=f"{os.environ['PATH']}:/usr/sbin")
    return found or pytest.skip(f"{program} is not installed")


def memory_cap(megabytes):
    """A `preexec_fn`, or none on macOS, which refuses this limit."""
    if sys.platform == "darwin":
        return None
    return lambda: resource.setrlimit(resource.RLIMIT_DATA, (megabytes << 20, megabytes << 20))
