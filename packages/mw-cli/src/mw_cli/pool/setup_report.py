"""Tell the operator how installing or removing went on each worker."""

from mw_herdr_client import scrub
from mw_herdr_client.program import print_json
from mw_records import Json

from ..findings import Finding, print_section
from .pings import Laptop, check_worker
from .remote import Reply
from .survey import WorkerStatus


def report_installs(replies: list[Reply], laptop: Laptop, *, as_json: bool) -> None:
    statuses, described = [WorkerStatus.from_reply(reply) for reply in replies], []
    for reply, status in zip(replies, statuses, strict=True):
        findings = [
            *status.findings_about_rows(),
            *_check_start(reply),
            *check_worker(laptop, status, statuses),
        ]
        if as_json:
            described.append(status.as_json([] if reply.failure else findings) | _result(reply, "installed"))
        elif reply.failure:
            kept = ["the installation that was there is unchanged"] if "kept" in reply.values else []
            print_section(f"{reply.worker.name}: failed", [reply.failure, *kept, status.fact.line], [])
        elif status.has_watcher and "unstarted" not in reply.values:
            that_pings = " that pings" if status.watcher_notifies else ""
            status.print(findings, note=f": installed, with a watcher{that_pings}")
        else:
            status.print(findings, note=": installed")
    if as_json:
        print_json({"workers": described})


def report_removals(replies: list[Reply], *, as_json: bool) -> None:
    if as_json:
        print_json(
            {"workers": [{"name": reply.worker.name} | _result(reply, "removed") for reply in replies]}
        )
        return
    for reply in replies:
        word, lines = ("failed", [reply.failure]) if reply.failure else ("removed", [])
        print_section(f"{reply.worker.name}: {word}", lines, [])


def _check_start(reply: Reply) -> list[Finding]:
    if "unstarted" not in reply.values:
        return []
    fix = "log in at the Mac's own screen, or on Linux run: loginctl enable-linger; then run this again"
    return [Finding("WATCHER_NOT_STARTED", f"the watcher did not start: {reply.values['unstarted']}", fix)]


def _result(reply: Reply, success: str) -> Json:
    return {"result": "failed" if reply.failure else success, "error": scrub(reply.failure) or None}
