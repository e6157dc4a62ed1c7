"""In a worktree, each real CLI has the trust and the ignored local files that it has in the project."""

import json

from tests.real_agents.tasks import succeed
from tests.support.repository import Repository

MODEL = "second-model"
# For each kind, its file of local instructions, and a file of settings that chooses another model.
LOCAL_FILES = {
    "claude": ("CLAUDE.local.md", ".claude/settings.local.json", {"model": MODEL}),
    "codex": ("AGENTS.override.md", ".codex/config.toml", f'model = "{MODEL}"'),
    "gemini": ("GEMINI.md", ".gemini/settings.json", {"model": {"name": MODEL}}),
    "opencode": ("AGENTS.md", "opencode.json", {"model": f"scripted/{MODEL}"}),
    "pi": ("AGENTS.md", ".pi/settings.json", {"defaultModel": MODEL}),
    "qwen": ("QWEN.md", ".qwen/settings.json", {"model": {"name": MODEL}}),
}


def test_local_instructions_and_settings_apply_and_are_no_part_of_the_work(machine, model, cli):
    instructions, path, settings = LOCAL_FILES[cli.kind]
    repository = Repository(machine)
    repository.commit({".gitignore": f"{instructions}\n{path}\n"})
    repository.write({path: settings if isinstance(settings, str) else json.dumps(settings)})
    repository.write({instructions: "Speak of zinnias."})
    machine.write(".pi/agent/trust.json", json.dumps({str(machine.folder): True}))
    first = model.on(
        "Begin", cli.shell("echo new >new"), "Begun.\n\n```commit\nAdd a file\n\nIt is new.\n```"
    )
    second = model.on("Carry on", "Finished.")

    succeed(machine, "start", cli.name, "Begin", "--name=job", "--worktree", "--", *cli.permissive)
    succeed(machine, "wait", "job")
    succeed(machine, "reply", "job", "Carry on", "--wait")
    succeed(machine, "merge", "job")

    for request in (first.requests[0], second.requests[0]):
        assert (request.holds("zinnias"), request.model) == (True, MODEL)
    assert repository("show", "--format=", "--name-only") == "new"
    assert first.requests[0].holds("whose language is `commit`")
    assert repository("log", "-1", "--format=%B") == "Add a file\n\nIt is new."
