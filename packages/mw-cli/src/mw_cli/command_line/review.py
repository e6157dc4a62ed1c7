"""Go through tasks one by one, reading each answer as a line, and land those that were accepted."""

import os
import signal

from mw_follow_turn.transcript import Look
from mw_herdr_client.program import ExitError
from mw_herdr_client.text import printable
from mw_records import Sides, Stage, Task, TaskPlace, stage_of
from mw_worktrees import WorktreeError

from ..closing.closing import Closing, Extent
from ..landing.batch import Verb
from ..locating.lookup import Lookup
from ..locating.naming import called, handle_of
from ..locating.selection import Selection
from ..replying.reply import ReplyOptions
from ..reviewing.case import Case, accept, case_of, followers_of, keep_message, note_as_seen
from ..reviewing.git_tools import edited, run_at_terminal
from ..reviewing.screen import screen_of
from ..setup.asking import answer_to, is_yes, show
from ..viewing.diff import changes_argv
from ..viewing.questions import numbered_options, open_questions, shown_questions
from ..worktrees.stored import worktree_or_refuse
from .closing import close_and_tell
from .replying import reply_at_the_prompt, send, send_or_keep
from .review_landing import land_accepted
from .selecting import Refusals
from .telling import warn

ANSWERS_HELP = """\
  y     Accept exactly this work, holds and all. The accepted land together at the end.
  d, D  Open git's diff: what is new since you last looked, or all of it.
  r     Reply to its agent. The task comes back in a later review.
  1, 2  Answer its question with that option.
  e     Edit the commit's message in git's editor.
  n     Reject it: close the task, and keep its branch.
  s, q  Skip it, or skip all the rest."""
_SENT = "Sent. When it has answered, {} comes back in a later review."
_LABEL_COLUMNS = 10
_UNCUT = ("Held", "Question", "Refused", "Note")


class Review:
    def __init__(self, tasks: list[Task]) -> None:
        self._tasks, self._accepted = tasks, dict[TaskPlace, Case]()
        self._refusals, self._is_over = Refusals(), False

    def run(self) -> int:
        """Returns the exit code."""
        try:
            for number, task in enumerate(self._tasks, 1):
                if not self._is_over and os.path.isdir(task.place.folder):
                    with self._refusals.noted():
                        self._decide(task, f"{number}/{len(self._tasks)}")
        except KeyboardInterrupt:
            print()
            names = " ".join(handle_of(case.task) for case in self._accepted.values())
            again = f"; to land what you accepted, run: mw-cli review {names}" if names else ""
            raise ExitError(f"interrupted, so nothing lands{again}", 130) from None
        codes, mended = land_accepted(list(self._accepted.values()))
        codes |= {self._refusals.exit_code, Review(mended).run() if mended else 0}
        return min(codes - {0}, default=0)

    def _decide(self, task: Task, position: str) -> None:
        try:
            case = case_of(task, Lookup().all_tasks())
        except (WorktreeError, OSError) as error:
            raise ExitError(f"{called(task)} cannot be shown: {error}") from None
        _show(case, position)
        accepted = {handle_of(each.task) for each in self._accepted.values() if each.verb is Verb.MERGE}
        if rivals := ", ".join(name for name, _ in case.conflicts if name in accepted):
            show([f"You have accepted {rivals}. Of two that conflict, only the older lands."])
        is_decided = stage_of(case.task) is Stage.MERGED
        while not is_decided:
            offered = _answers_for(case)
            answer = answer_to(f"{_question(case)} [{','.join(offered)},?]")
            try:
                case, is_decided = self._act(case, "q" if answer is None else answer, offered)
            except ExitError as refusal:
                warn(str(refusal))

    def _act(self, case: Case, answer: str, offered: list[str]) -> tuple[Case, bool]:
        """Returns the case as it is now, and whether the operator is done with it."""
        match answer if answer in offered else "?":
            case "y":
                accept(case)
                self._accepted[case.task.place] = case
            case "d" | "D":
                _open_diff(case, case.seen if answer == "d" else Sides())
                return case, False
            case "e":
                return _with_edited_message(case), False
            case "r":
                return case, _has_replied(case.task)
            case "n":
                return case, self._reject(case.task)
            case "s" | "q":
                self._is_over = answer == "q"
            case "?":
                show(line for line in ANSWERS_HELP.splitlines() if line.split()[0][0] in offered)
                return case, False
            case number:
                # It is sent as the prompt sends it, so an option that is itself a number stays that option.
                option = numbered_options(open_questions(case.task))[number]
                send(case.task, option.encode(errors="replace"), ReplyOptions(), edited_draft="")
                show([_SENT.format(handle_of(case.task))])
        return case, True

    def _reject(self, task: Task) -> bool:
        lookup = Lookup()
        if followers := followers_of(task, lookup.all_tasks()):
            names = ", ".join(map(handle_of, followers))
            if not is_yes(
                answer_to(f"It is followed by {names}. Close them all, and keep their branches? [y/N]")
            ):
                return False
        places = [each.place for each in (*reversed(followers), task)]
        close_and_tell(
            Closing(places, Selection([]), lookup, Extent.ALL_BUT_UNMERGED_WORK, is_dry=False), Refusals()
        )
        for place in (place for place in places if not os.path.isdir(place.folder)):
            self._accepted.pop(place, None)
        return not os.path.isdir(task.place.folder)


def _answers_for(case: Case) -> list[str]:
    has_agent = case.task.turns[-1].agent != "command"
    letters = "y" * case.can_be_accepted + "dDe" * bool(case.files) + "r" * has_agent + "nsq"
    return [*numbered_options(shown_questions(case.task)), *letters]


def _question(case: Case) -> str:
    if case.can_be_accepted:
        return f"{case.verb.title()} this work?" if case.files else "Accept that?"
    return "Reply, close or skip?"


def _show(case: Case, position: str) -> None:
    look, task = Look.of(1), case.task
    heading = f"── {position} · {handle_of(task)} · {stage_of(task)} "
    print("\n" + look.hang("", "", heading.ljust(min(look.width or 80, 80) - 1, "─"), look.bold), end="")
    section = ""
    for label, text in () if stage_of(task) is Stage.MERGED else screen_of(case):
        section = label or section
        style = look.yellow if section in (*_UNCUT, "Conflicts") else ("", "")
        text = printable(text) if section in _UNCUT else look.clip(printable(text), _LABEL_COLUMNS + 1, 2)
        print(look.hang(label.ljust(_LABEL_COLUMNS), " " * _LABEL_COLUMNS, text, style), end="")


def _has_replied(task: Task) -> bool:
    if os.isatty(0) and os.isatty(1):
        try:
            reply_at_the_prompt(task, ReplyOptions(), may_ask=True)
        except KeyboardInterrupt:
            return False
    elif message := answer_to("Your reply:"):
        send_or_keep(task, os.fsencode(message), ReplyOptions())
    else:
        return False
    show([_SENT.format(handle_of(task))])
    return True


def _open_diff(case: Case, since: Sides) -> None:
    if argv := changes_argv(case.task, since, case.work.sides):
        if run_at_terminal(argv) in (
            0,
            -signal.SIGPIPE,
            128 + signal.SIGPIPE,
        ):  # The pager may be left early.
            note_as_seen(case)
    else:
        show(["Nothing is new since you last looked. D shows all of it."])


def _with_edited_message(case: Case) -> Case:
    message = edited(case.message, worktree_or_refuse(case.task).project)
    if message in ("", case.message):
        show(["The message is as it was."])
        return case
    keep_message(case, message)
    show([f"Its subject is now: {message.splitlines()[0]}"])
    return case._replace(message=message)
