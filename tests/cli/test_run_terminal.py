"""At a real terminal, `mw-cli run` behaves as its command would."""

import pytest

from tests.support.machine import needs, state_of, wait_for
from tests.support.terminals import Tmux


@pytest.fixture
def terminal(machine):
    with Tmux(machine, f"PS1='ready> ' {needs('bash')} --norc") as tmux:
        tmux.shows("ready>")
        yield tmux


@pytest.mark.parametrize("after", ["", " | cat"], ids=["alone", "in a pipeline"])
@pytest.mark.parametrize("reads", [True, False], ids=["reading", "not reading"])
def test_ctrl_z_fg_and_ctrl_c_on_a_real_terminal(machine, terminal, newest, reads, after):
    waits = 'while read -r line; do echo "got $line"; done' if reads else "exec sleep 60"
    machine.program("job", f"echo $$ >pid; echo begun; {waits}")
    terminal.press(f"mw-cli run -- job{after}", "Enter")
    terminal.shows("begun")
    pid = int((machine.folder / "pid").read_text())
    if reads:
        terminal.press("one", "Enter")
        terminal.shows("got one")
    terminal.press("C-z")
    terminal.shows("Stopped")
    assert state_of(pid) == "T"
    terminal.press("fg", "Enter")
    wait_for(lambda: state_of(pid) != "T")
    if reads:
        terminal.press("two", "Enter")
        terminal.shows("got two")
    terminal.press("C-c")
    wait_for(lambda: terminal.screen().rstrip().endswith("ready>"))
    terminal.press("echo code $?", "Enter")
    terminal.shows("code 130")
    assert newest()["state"] == "cancelled"


@pytest.mark.parametrize("job", ["sleep 60", "cat"])
@pytest.mark.parametrize("shell", ["eval", "bash -c"], ids=["typed", "in a script"])
def test_ctrl_c_ends_a_loop_of_turns(machine, terminal, job, shell):
    machine.program("job", f"echo >>turns; echo begun; exec {job}")
    terminal.press(f"{shell} 'for i in 1 2; do mw-cli run -- job; done'", "Enter")
    terminal.shows("begun")
    terminal.press("C-c")
    wait_for(lambda: terminal.screen().rstrip().endswith("ready>"))
    assert (machine.folder / "turns").read_text() == "\n"


def test_a_command_that_handles_ctrl_c_is_cancelled_with_its_own_code(machine, terminal, newest):
    machine.program("job", "trap 'exit 3' INT; echo begun; read -r line; echo got one; read -r line")
    terminal.press("mw-cli run -- job; echo code $?", "Enter")
    terminal.shows("begun")
    terminal.press("one", "Enter")
    terminal.shows("got one")
    terminal.press("C-c")
    terminal.shows("code 3")
    assert newest()["state"] == "cancelled"


def test_a_wrapper_that_hides_its_childs_wish_for_the_terminal(machine, terminal):
    machine.program("job", 'echo begun; read -r line; echo "got $line"')
    terminal.press(f"mw-cli run -- {needs('timeout')} 60 job", "Enter")
    terminal.shows("begun")
    terminal.press("one", "Enter")
    terminal.shows("got one")


def test_ctrl_c_reaches_the_script_though_the_command_had_the_terminal_and_handled_it(machine, terminal):
    machine.program(
        "job", "trap 'exit 130' INT; echo >>turns; echo begun; read -r a; echo got one; read -r b"
    )
    terminal.press("sh -c 'for i in 1 2; do mw-cli run -- job; done'", "Enter")
    terminal.shows("begun")
    terminal.press("one", "Enter")
    terminal.shows("got one")
    terminal.press("C-c")
    wait_for(lambda: terminal.screen().rstrip().endswith("ready>"))
    assert (machine.folder / "turns").read_text() == "\n"


def test_two_turns_in_one_script_take_turns_at_the_terminal(machine, terminal):
    machine.program("job", "stty sane </dev/tty; sleep 1")
    terminal.press("sh -c 'mw-cli run -- job & mw-cli run -- job & wait'; echo code $?", "Enter")
    terminal.shows("code 0")
    assert terminal.screen().count("turn 1: done") == 2


def test_the_terminal_is_put_right_after_a_command_that_was_killed(machine, terminal):
    machine.program("job", "stty -echo; kill $$")
    terminal.press("stty -g >before; mw-cli run -- job; stty -g >after; echo code $?", "Enter")
    terminal.shows("code 0")
    assert (machine.folder / "after").read_text() == (machine.folder / "before").read_text()


def test_in_a_herdr_pane_an_agent_has_the_foreground_only_to_read(machine, terminal):
    in_front = '[ $(ps -o tpgid= -p $$) = $$ ] && echo "in front" || echo "behind"'
    machine.program("codex", f"stty -echo; sleep 0.3; {in_front}; read -r line; stty echo; {in_front}")
    terminal.press("HERDR_PANE_ID=w1:p1 mw-cli run -- env codex", "Enter")
    terminal.shows("behind")
    terminal.press("one", "Enter")
    terminal.shows("in front")
