"""What the steps need from the place where turns run."""

import subprocess
from abc import ABC, abstractmethod
from collections.abc import Container, Mapping
from typing import Any

Json = dict[str, Any]

COMMAND_SECONDS = 600


class StepError(Exception):
    """A step did not go as the checklist says."""


class Driver(ABC):
    """Tasks are known by their ids. Whatever a driver makes, `clean_up` removes."""

    against: str
    """This says what the steps run against, for the record."""
    home: str
    """This is the home folder where the turns run, which nothing may give away."""

    @abstractmethod
    def submit(self, title: str, prompt: str) -> str: ...

    @abstractmethod
    def say(self, task_id: str, prompt: str) -> None:
        """Start the task's next turn, whether its last one ended or crashed."""

    @abstractmethod
    def reply(self, task_id: str, message: str) -> None:
        """Answer the task's question in the way that our programs tell the operator to."""

    @abstractmethod
    def cancel(self, task_id: str) -> None: ...

    @abstractmethod
    def let_it_end(self, task_id: str) -> None:
        """Release a scripted agent, without waiting for it. A real one ends by itself."""

    @abstractmethod
    def wait(self, task_id: str) -> Json:
        """Let the turn end, and return its entry in the task's status."""

    @abstractmethod
    def close(self, task_id: str) -> None: ...

    @abstractmethod
    def kill_supervisor(self, task_id: str) -> None: ...

    @abstractmethod
    def herdr(self, method: str, params: Json) -> Json: ...

    @abstractmethod
    def may_stop_herdr(self) -> bool: ...

    @abstractmethod
    def stop_herdr(self) -> None: ...

    @abstractmethod
    def start_herdr(self) -> None: ...

    @abstractmethod
    def cli(self, command: str, *options: str) -> str:
        """What `mw-cli doctor` or `mw-cli setup` prints for this worker."""

    @abstractmethod
    def requests(self) -> list[Json] | None:
        """All that herdr was sent, or `None` where that cannot be seen."""

    @abstractmethod
    def records(self) -> list[str]:
        """The JSON records of our tasks, and our JSON output about them."""

    @abstractmethod
    def clean_up(self) -> None: ...


def output_of(
    command: list[str], env: Mapping[str, str] | None = None, *, stdin: str = "", codes: Container[int] = (0,)
) -> str:
    """What the command prints on stdout. It has to exit with one of `codes`."""
    try:
        done = subprocess.run(
            command, env=env, input=stdin, capture_output=True, text=True, timeout=COMMAND_SECONDS
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        raise StepError(f"{command[0]}: {type(error).__name__}") from None
    if done.returncode not in codes:
        raise StepError(
            f"{command[0]} exited {done.returncode}: {(done.stderr or done.stdout).strip()[-300:]}"
        )
    return done.stdout
