"""Show the proposal, let the operator change it, try it, and save it."""

import contextlib
import os
import shlex

from prompt_toolkit import prompt

from mw_herdr_client.program import ExitError
from mw_worktrees import WorktreeError

from ..settings import load_settings, settings_path
from ..setup.asking import answer_to, is_yes, required_answer_to, show
from .proposal import Entry, Proposal, propose
from .saving import save
from .trial import passes_its_trial

_EDIT = ("e", "edit")


def initialise(folder: str, *, confirmed: bool) -> bool:
    """Returns whether the settings now have what was proposed."""
    try:
        proposal = propose(folder, load_settings())
        is_agreed = _unasked(proposal) if confirmed else _in_dialogue(proposal)
    except WorktreeError as error:
        raise ExitError(str(error)) from None
    if not is_agreed:
        show(["Nothing was saved."])
        return False
    if new := [entry for entry in proposal.entries.values() if entry.is_to_be_saved]:
        save(new)
    show([f"Saved in {settings_path()}." if new else "The settings have all this already."])
    show(["Next, list some jobs in TODO.md, and run:", f"  mw-cli start {proposal.agent} --jobs=TODO.md"])
    return True


def _unasked(proposal: Proposal) -> bool:
    _show(proposal)
    if _lacks_a_check(proposal):
        show(["No check was found. To type one, run this without --yes."])
    elif passes_its_trial(proposal):
        return True
    else:
        show(["To change the commands, or to save them anyway, run this without --yes."])
    return False


def _in_dialogue(proposal: Proposal) -> bool:
    _show(proposal)
    if _lacks_a_check(proposal):
        show(["No check was found. Which command runs this project's tests?"])
        _edit(proposal, "check", "setup")
    while True:
        answer = required_answer_to("Run the setup and the check on HEAD, and save? [y/N/e(dit)]")
        if is_yes(answer):
            if passes_its_trial(proposal):
                return True
            if is_yes(answer := answer_to("Save it anyway? [y/N/e(dit)]") or ""):
                return True
        if answer.lower() not in _EDIT:
            return False
        _edit(proposal, *proposal.entries)


def _lacks_a_check(proposal: Proposal) -> bool:
    return not (proposal.settings.check or proposal.entries["check"].is_kept)


def _show(proposal: Proposal) -> None:
    show([f"For {proposal.entries['check'].key[1]}:"])
    for name, entry in proposal.entries.items():
        remark = "kept" if entry.is_kept else "" if entry.key[0] == "projects" else "for all projects"
        show([f"  {name}{remark and f' ({remark})'}: {_in_short(entry) or 'none'}"])
    show(f"Note: {note}." for note in proposal.notes)


def _edit(proposal: Proposal, *names: str) -> None:
    show(["Enter keeps a value, and - stands for none."])
    for name in names:
        while not (entry := _edited(name, proposal.entries[name])):
            show([f"That is no value for {name}."])
        proposal.entries[name] = entry
    _show(proposal)


def _edited(name: str, entry: Entry) -> Entry | None:
    """It is `None` if the answer is not of the entry's type."""
    shown = _as_text(entry.value)
    try:
        is_terminal = os.isatty(0) and os.isatty(1)
        text = prompt(f"{name}: ", default=shown) if is_terminal else required_answer_to(f"{name} [{shown}]:")
    except EOFError:
        raise KeyboardInterrupt from None
    if text.strip() in ("", shown):
        return entry
    text = "" if text.strip() == "-" else text.strip()
    with contextlib.suppress(KeyError, ValueError):
        match entry.value:
            case bool():
                return entry._replace(value={"true": True, "false": False}[text])
            case int() if int(text) > 0:
                return entry._replace(value=int(text))
            case list() | str() if "\0" not in text:
                value = text if isinstance(entry.value, str) else shlex.split(text)
                return entry._replace(value=value, meaning="")
    return None


def _in_short(entry: Entry) -> str:
    """An edit shows the whole value."""
    if not entry.meaning:
        return _as_text(entry.value)
    return f"{entry.value[0]}{' …' * bool(entry.value[1:])}, so that {entry.meaning}"


def _as_text(value: object) -> str:
    if isinstance(value, list):
        return shlex.join(value)
    return value if isinstance(value, str) else str(value).lower()
