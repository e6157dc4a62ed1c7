"""Put a command under a policy, by whatever means this machine has, and find out whether that works."""

import contextlib
import functools
import subprocess
import sys
import tempfile

from ..supervisor.command import Command
from .policy import Policy
from .seatbelt import sandboxed

MEANS = "sandbox-exec" if sys.platform == "darwin" else "Landlock"
CANNOT_CONFINE = (
    f"{MEANS} does not work on this machine, so a setup or a check cannot be confined; "
    'to run them unconfined, put confine = false under [projects."FOLDER"] in the settings'
)


def confined(command: Command, policy: Policy) -> Command:
    if sys.platform == "darwin":
        return command._replace(argv=sandboxed(command.argv, policy))
    from .landlock import ruleset_for  # noqa: PLC0415 (only Linux has landlockpy)

    return command._replace(confine=ruleset_for(policy).restrict)


@functools.cache
def can_confine() -> bool:
    """Whether a confined shell starts, and then fails to write. Having the means proves neither."""
    with (
        contextlib.suppress(OSError, ImportError, subprocess.SubprocessError),
        tempfile.TemporaryDirectory() as folder,
    ):
        probe = confined(Command(["/bin/sh", "-c", '! (echo >"$0")', f"{folder}/file"], {}), Policy())
        done = subprocess.run(
            probe.argv, preexec_fn=probe.confine, stdin=subprocess.DEVNULL, capture_output=True
        )
        return done.returncode == 0
    return False
