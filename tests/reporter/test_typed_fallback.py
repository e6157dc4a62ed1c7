import pytest

from tests.support import views
from tests.support.machine import wait_for, within
from tests.support.views import methods, pane_of, pane_text, rows, sent, tabs

REFUSAL = b'{"id": "", "error": {"code": "invalid_request", "message": "unknown variant"}}\n'


@pytest.fixture
def herdr(herdr_with_panes):
    herdr_with_panes.script(REFUSAL, method="layout.apply", times=None)
    return herdr_with_panes


def test_the_command_is_typed_into_a_new_tab(herdr, report, task):
    pane_id = report("start", *task.ids)["pane_id"]
    typed = {"pane_id": pane_id, "text": f"exec mw-follow-turn {' '.join(task.ids)}", "keys": ["Enter"]}
    assert sent(herdr, "pane.send_input") == [typed]
    assert methods(herdr).index("pane.process_info") < methods(herdr).index("pane.send_input")
    report("terminal", *task.end().begin().end().ids)
    assert (tabs(herdr), rows(herdr)) == ([task.label], [(task.label, "done", "done")])
    wait_for(lambda: "turn 2: done" in pane_text(herdr, pane_of(herdr, task)))


def test_a_shell_that_never_settles_is_not_typed_into_but_the_states_show(herdr, report, task):
    herdr.script(lambda: views.type_line(herdr, pane_of(herdr, task), "slow-rc"), method="pane.rename")
    with within(10):
        report("start", *task.ids)
    assert rows(herdr) == [(task.label, "working", "running")]
    report("sync")
    assert (methods(herdr).count("tab.create"), "pane.send_input" in methods(herdr)) == (1, False)

    views.type_line(herdr, pane_of(herdr, task), "")
    report("terminal", *task.end().ids)
    assert tabs(herdr) == [task.label]
    wait_for(lambda: "turn 1: done" in pane_text(herdr, pane_of(herdr, task)))
