"""Run another program, which may hang, flood us or leave a child behind."""

import contextlib
import os
import subprocess
import tempfile
from collections.abc import Callable
from typing import NamedTuple

from mw_herdr_client.polling import polls
from mw_herdr_client.text import printable

MAX_OUTPUT_BYTES = 16 * 1024 * 1024


class Finished(NamedTuple):
    """`failure` is empty on success, and otherwise one line that is safe to print."""

    output: str
    failure: str


def run_with_time_limit(
    argv: list[str],
    seconds: float,
    *,
    stdin: bytes = b"",
    folder: str | None = None,
    environment: dict[str, str] | None = None,
    reason_in: Callable[[str], str] = lambda complaints: complaints.rpartition("\n")[2],
) -> Finished:
    """Output goes to files, because a child that stays behind, as ssh's can, would hold a pipe open."""
    name = os.path.basename(argv[0])
    with contextlib.ExitStack() as stack:
        source, output, errors = (stack.enter_context(tempfile.TemporaryFile()) for _ in range(3))
        source.write(stdin)
        source.seek(0)
        try:
            process = stack.enter_context(
                subprocess.Popen(
                    argv, stdin=source, stdout=output, stderr=errors, cwd=folder, env=environment
                )
            )
        except OSError as error:
            return Finished("", f"{name}: {error.strerror}")
        stack.callback(process.kill)
        for _ in polls(0.02, within=seconds):
            if process.poll() is not None:
                break
            if any(os.fstat(file.fileno()).st_size > MAX_OUTPUT_BYTES for file in (output, errors)):
                return Finished("", f"{name} printed over 16 MiB")
        else:
            return Finished("", f"{name} did not finish within {seconds:.0f} s")
        text, complaints = (
            os.pread(file.fileno(), MAX_OUTPUT_BYTES, 0).decode(errors="replace") for file in (output, errors)
        )
    if process.returncode == 0:
        return Finished(text, "")
    return Finished(
        text, printable(reason_in(complaints.strip())[:300]) or f"{name} exited {process.returncode}"
    )
