"""`mw-cli doctor`."""

import os

import orjson

from mw_facts.fact import Fact
from mw_herdr_client import current_socket, scrub
from mw_herdr_client.program import ExitError, Options, print_json
from mw_records import Json

from ..command_line.telling import warn
from ..doctor.confinement import confinement_in
from ..doctor.examination import Examination, examine
from ..doctor.project import check_project
from ..environment import working_folder
from ..findings import print_section
from ..pool.config import Config
from ..settings import AgentSettings, ProjectSettings, Settings, load_settings, settings_path

USAGE = """Find out why you see nothing, on this machine and on each worker of the pool.

Usage:
  mw-cli doctor [--config=FILE] [--json]

Options:
  --config=FILE  mac-worker's config, if not ~/.config/mac-worker/config.toml.
  --json         Print JSON.
  -h --help      Show this text.

Examples:
  mw-cli doctor

Warnings never fail it. It exits 78 for a faulty config, once it has checked all that it can.
"""


def act(options: Options) -> int:
    examination = examine(options["--config"])
    loaded, fault = _settings_or_fault()
    settings, here = _differing_from_defaults(loaded), working_folder()
    confinement = confinement_in(here, loaded.of_project(here))
    examination.findings.extend([*confinement.findings, *([] if fault else check_project(here, loaded))])
    if options["--json"]:
        scrubbed = {key: scrub(value) for key, value in settings.items()}
        print_json(_as_json(examination) | {"settings": scrubbed, "confinement": confinement.means})
    else:
        _print(examination, confinement.lines)
        lines = [f"{key} = {value}" for key, value in settings.items()] or ["none, so the defaults hold"]
        if os.path.lexists(settings_path()):
            print_section(f"settings for this folder, from {settings_path()}", [] if fault else lines, [])
    config = examination.config or Config()
    for problem in [*(f"warning: {warning}" for warning in config.warnings), *config.errors, *fault]:
        warn(problem)
    return os.EX_CONFIG if config.errors or fault else 0


def _settings_or_fault() -> tuple[Settings, list[str]]:
    try:
        settings = load_settings()
    except ExitError as error:
        return Settings(), [str(error)]
    for folder in settings.projects:
        if not os.path.isdir(os.path.expanduser(folder)):
            warn(f"warning: {settings_path()} names the project {folder}, which is no folder")
    return settings, []


def _differing_from_defaults(settings: Settings) -> dict[str, str]:
    """Of those that hold in this folder."""
    tables: dict[str, Settings | AgentSettings | ProjectSettings] = {
        "": settings._replace(agents={}, projects={}),
        **{f"agents.{kind}.": each for kind, each in settings.agents.items()},
        "project.": settings.of_project(working_folder()),
    }
    return {
        f"{prefix}{key}": orjson.dumps(value).decode()
        for prefix, table in tables.items()
        for key, value in table._asdict().items()
        if value != table._field_defaults[key]
    }


def _print(examination: Examination, about_confinement: list[str]) -> None:
    version, findings = examination.herdr_version, examination.findings
    lines = [f"herdr {version} answers at {current_socket()}"] if version else []
    lines += about_confinement
    print_section("this machine", lines if findings else [*lines, "no problem found"], findings)
    for status, about_the_worker in examination.workers:
        status.print(about_the_worker)


def _as_json(examination: Examination) -> Json:
    version, config = examination.herdr_version, examination.config
    local = {
        # The last two parts of the socket's path name the session, and give no whole path away.
        "socket": "/".join(current_socket().split("/")[-2:]),
        "available": version is not None,
        "version": Fact.parse({"state": "available", "version": version}).version,
        "warnings": [finding.as_json() for finding in examination.findings],
    }
    problems = config and {"errors": [*map(scrub, config.errors)], "warnings": [*map(scrub, config.warnings)]}
    workers = [status.as_json(findings) for status, findings in examination.workers]
    return {"local": local, "config": problems, "workers": workers}
