from tests.support import views

OUTCOMES = ("done — Leap days now parse.", "needs_input — Which time zone?", "failed — Rate limit reached.")


def files(machine):
    return [path for path in machine.home.rglob("*") if path.is_file()]


def test_without_herdr_it_draws_the_fake(machine):
    done = machine.run("mw-cli", "demo")
    assert (done.returncode, done.stderr, files(machine)) == (0, "", [])
    assert done.stdout.startswith("No herdr is running")
    assert all(outcome in done.stdout for outcome in OUTCOMES)
    for drawn in (
        "   needs input           │",
        "   failed: Upgrade deps  │",
        "│ $ pytest -q",
        "│ turn 1: done",
    ):
        assert drawn in done.stdout


def test_with_herdr_the_turns_appear_there_and_only_they_go(machine, herdr):
    machine.run("mw-cli", "run", "--", "true")
    before = (views.rows(herdr), files(machine))
    assert machine.run("mw-cli", "demo").returncode == 0
    reported = {params["tokens"]["mw_outcome"] for params in views.sent(herdr, "pane.report_metadata")}
    assert reported >= {"done", "needs_input", "failed"}
    assert (views.rows(herdr), files(machine)) == before
