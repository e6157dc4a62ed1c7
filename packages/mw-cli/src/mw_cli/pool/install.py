"""Install our programs on workers, or take them away."""

import base64
import shlex
from importlib import resources

from mw_herdr_client import scrub
from mw_herdr_client.program import print_json

from ..diagnosis.findings import Finding, print_section
from .config import Worker
from .remote import Reply, ask_all
from .source import Wheel
from .survey import Standing

INSTALL_SECONDS = 300.0
REMOVE_SECONDS = 60.0


def install(workers: list[Worker], source: Wheel | str, *, watch: bool, as_json: bool) -> int:
    replies = ask_all(workers, _install_calls(source, watch=watch), INSTALL_SECONDS)
    described = []
    for reply in replies:
        standing = Standing.of(reply)
        findings = [] if reply.failure else standing.findings + _watcher_findings(reply)
        if as_json:
            described.append(standing.as_json(findings) | _result(reply, "installed"))
        elif reply.failure:
            kept = ["the installation that was there is unchanged"] if "kept" in reply.values else []
            print_section(f"{reply.worker.name}: failed", [reply.failure, *kept, standing.fact.line], [])
        else:
            watching = standing.watcher and "unstarted" not in reply.values
            standing.print(findings, note=": installed, with a watcher" if watching else ": installed")
    if as_json:
        print_json({"workers": described})
    return int(any(reply.failure for reply in replies))


def remove(workers: list[Worker], *, as_json: bool) -> int:
    replies = ask_all(workers, "remove_all </dev/null", REMOVE_SECONDS)
    if as_json:
        print_json(
            {"workers": [{"name": reply.worker.name} | _result(reply, "removed") for reply in replies]}
        )
    else:
        for reply in replies:
            word, lines = ("failed", [reply.failure]) if reply.failure else ("removed", [])
            print_section(f"{reply.worker.name}: {word}", lines, [])
    return int(any(reply.failure for reply in replies))


def _install_calls(source: Wheel | str, *, watch: bool) -> str:
    if isinstance(source, Wheel):
        # No line of base64 can be the word that ends it, which has an underscore.
        encoded = base64.encodebytes(source.data).decode()
        fetch = f"receive_wheel {shlex.quote(source.name)} <<'END_OF_WHEEL'\n{encoded}END_OF_WHEEL"
    else:
        fetch = f"source={shlex.quote(source)}"
    steps = ["install_programs", "restart_service"]
    if watch:
        names = ("mw-herdr.watch.plist", "mw-herdr-watch.service")
        texts = [resources.files(__package__).joinpath(name).read_text("utf-8") for name in names]
        steps.insert(1, shlex.join(["write_service", *texts]))
    return f"begin_install\n{fetch}\n{{ {' && '.join(steps)}; }} </dev/null\ntell_facts refresh"


def _watcher_findings(reply: Reply) -> list[Finding]:
    if "unstarted" not in reply.values:
        return []
    fix = "log in at the Mac's own screen, or on Linux run: loginctl enable-linger; then run this again"
    return [Finding("WATCHER_NOT_STARTED", f"the watcher did not start: {reply.values['unstarted']}", fix)]


def _result(reply: Reply, success: str) -> dict[str, object]:
    return {"result": "failed" if reply.failure else success, "error": scrub(reply.failure) or None}
