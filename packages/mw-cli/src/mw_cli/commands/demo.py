"""`mw-cli demo`."""

import contextlib
import os
import re
import shlex

from mw_herdr_client import Client, HerdrError
from mw_herdr_client.polling import polls
from mw_herdr_client.program import ExitError, Options
from mw_herdr_client.testing import FakeHerdr

from ..demo.drawing import draw
from ..demo.playground import Playground, temporary_folder
from ..demo.scenes import ANSWERS, FOLDER, JOBS, todo_list
from ..environment import session_socket
from ..setup.asking import answer_to
from ..waiting import wait_for

USAGE = """Show init, start --jobs and review on a scratch project, with a scripted agent.

Usage:
  mw-cli demo

At a terminal you answer the review; elsewhere a script does. The tasks appear in herdr if it is running. If
not, a fake herdr is started and drawn here. It needs git but no agent, and nothing is left behind.

Options:
  -h --help  Show this text.
"""

# The fake's rows and panes are right within a second, so most of this is for a busy machine.
SETTLING_SECONDS = 30.0

_INTRODUCTION = "This is a scratch project with settings of its own, where claude and make are stand-ins."
_ADVICE = "Two jobs are right, one asks a question, and one is held: in the review, d shows why."
# A review's question ends so, as in `Merge this work? [y,n,?] `.
_QUESTION_END = re.compile(r"(?:,\?\]|^Your reply:) $", re.MULTILINE)


def act(options: Options) -> int:
    with temporary_folder() as folder, contextlib.ExitStack() as stack:
        socket, fake = session_socket(), None
        try:
            Client(socket).ping()
        except HerdrError:
            stack.enter_context(FakeHerdr(socket := str(folder / "herdr.sock"), pane_env=dict(os.environ)))
            (fake := Client(socket)).create_workspace("mine")
        playground = stack.enter_context(Playground(folder, socket, os.environ))
        _hand_over(playground)
        if fake:
            print(f"\nNo herdr is running, so the tasks report to a fake one:\n\n{_drawing_of(fake)}")
        else:
            print(f"\nThe tasks are in herdr, in the workspace `↳ {FOLDER}`. Try r, d and m in their panes.")
        print(f"\n{_ADVICE}")
        if os.isatty(0) and os.isatty(1):
            _let_the_operator_review(playground)
        else:
            _review_by_script(playground)
    return 0


def _hand_over(playground: Playground) -> None:
    playground.write_jobs(JOBS)
    print(f"{_INTRODUCTION}\n\n$ cat TODO.md\n{todo_list(JOBS)}", end="")
    _show(playground, "mw-cli", "init", "--yes")
    _show(playground, "mw-cli", "start", "claude", "--jobs=TODO.md")
    wait_for(playground.tasks())
    _show(playground, "mw-cli", "list")


def _drawing_of(client: Client) -> str:
    """It waits until every row, and the pane of the first job, have caught up with the records."""
    for _ in polls(0.1, within=SETTLING_SECONDS):
        snapshot = client.snapshot()
        ended = [row for row in snapshot.panes if row.tokens.get("mw_outcome") in ("done", "needs_input")]
        rows = {row.tokens.get("mw_title"): row.pane_id for row in ended}
        if rows.keys() == JOBS.keys() and "m merge" in (text := client.read_pane(rows[next(iter(JOBS))])):
            return draw(snapshot, text)
    raise ExitError("the fake herdr did not get every row; run mw-cli doctor")


def _let_the_operator_review(playground: Playground) -> None:
    """A task that is replied to comes back in a later review, so there can be several."""
    while answer_to("Press Enter to review, or q and Enter to remove it all.") == "":
        wait_for(playground.tasks())
        print("\n$ mw-cli review", flush=True)
        playground.review_at_terminal()
        _show(playground, "git", "log", "--oneline")
        print()


def _review_by_script(playground: Playground) -> None:
    """Answers from a pipe are not echoed, so each is put after its question."""
    print("\n$ mw-cli review", flush=True)
    output, answers = playground.run("mw-cli", "review", typed="\n".join(ANSWERS)), iter(ANSWERS)
    print(_QUESTION_END.sub(lambda end: end[0] + next(answers, ""), output), end="")
    _show(playground, "git", "log", "--oneline")


def _show(playground: Playground, *command: str) -> None:
    print(f"\n$ {shlex.join(command)}", flush=True)
    print(playground.run(*command), end="", flush=True)
