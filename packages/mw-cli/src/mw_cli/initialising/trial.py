"""Run a proposed setup and check on HEAD, as a task's would be run, and show their output."""

from mw_records.logs import Log
from mw_worktrees import Worktree

from ..checking.checker import IF_CONFINED, WAITING, Checker, CheckLine, Trial
from ..environment import callers_environment, for_a_headless_turn, session_socket, store_folder
from ..running.between_turns import between_turns, unless_interrupted
from ..setup.asking import show
from ..supervisor.command import Command
from ..supervisor.running_turn import Observer
from ..worktrees.shell import ProjectShell
from .proposal import Proposal

LONGEST_LINE_BYTES = 64 * 1024


def passes_its_trial(proposal: Proposal) -> bool:
    project, settings = proposal.project, proposal.settings
    # A worktree is how a project and its check folder are named. This one is never made.
    worktree = Worktree(project.root, f"{store_folder()}/worktrees/init", project.branch, "init", "init")
    like = Command([], for_a_headless_turn(callers_environment(), session_socket()))
    shell = ProjectShell(like, settings, project.root, project.subfolder or ".", worktree)
    with between_turns(None, _Output()) as turn:
        checker = Checker(worktree, shell, CheckLine(settings.check or ":", ".", is_own=False), turn)
        with checker.folder(goes_first=True) as folder:
            run = checker.run(folder, Trial(project.base, project.branch), turn.beginning)
            ending, edited = unless_interrupted(run.ending), folder.edits(project.base)
    if by_setup := ending.is_done and sorted(edited.keys() - run.edits.keys()):
        show([f"The setup changes tracked files, which it should not: {', '.join(by_setup[:5])}"])
    if not ending.is_done:
        show([f"The trial failed: {ending.verdict.reason}"])
        show([f"  ({IF_CONFINED})"] if settings.confine and ending.to_repair else [])
    return ending.is_done


class _Output(Observer):
    """Whole lines are shown, so that no control sequence gets through in two parts."""

    def __init__(self) -> None:
        self._unfinished, self._activity = b"", ""

    def entered(self, activity: str) -> None:
        if activity == WAITING != self._activity:
            show(["Waiting for a task's check to end."])
        self._activity = activity

    def printed(self, log: Log, data: bytes, logged_bytes: int) -> None:
        *lines, rest = (self._unfinished + data).split(b"\n")
        self._unfinished = rest[-LONGEST_LINE_BYTES:]
        show(f"  {line.decode(errors='replace').rstrip().expandtabs()}" for line in lines)
