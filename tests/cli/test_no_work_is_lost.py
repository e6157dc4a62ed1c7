"""Whatever agents and the operator do, no work is lost, and what lands passes its check."""

import re
import shlex
import sys
import tempfile
from pathlib import Path

from mw_records import read_private
from tests.cli import shell_claude
from tests.cli.shell_claude import age_tasks, settle, stored_tasks

FILES = ["a.txt", "src/b.txt", "n1", "n2", "n3", "dir/n4", "dir/é 5", "n6"]
# The agents list the files that they need. An ignored one is in the agent's folder, but not in a clone.
CHECK = "for list in needs-*; do [ ! -e $list ] || xargs ls <$list; done"
AGENT_ENDINGS = [
    "true",
    "git add -A && git commit -qm mine",
    "git switch -q --detach && git add -A && git commit -qm mine",
    "git add -A && git stash -q && git stash pop && git stash clear",
    "git config user.name Bot && git config core.hooksPath . && git tag -f mine && git branch -f main",
    "git add -A && git commit -qm mine && { git merge --no-edit main || git merge --abort; }",
    "git gc -q --prune=now",
    "mkdir -p .git/hooks && echo exit 1 >$(git rev-parse --git-path hooks)/pre-commit",
    "echo $notes >needs-$$",
    "echo $notes >needs-$$ && git add -f $notes",
    "false",
]
OPERATOR_ENDINGS = [["status"], ["add", "-A"], ["stash", "-u"], ["stash", "-u"]]


class Day:
    """Every text is written once only, so to find it is to find that very edit."""

    def __init__(self, cli, repository, rng):
        self.cli, self.machine, self.git, self.rng = cli, cli.machine, repository, rng
        self.left = {}  # By task and file, the text that the agent left and that has not reached the target.
        self.landed, self.ignored, self.step = [], [], 0

    def some_task(self):
        names = sorted(stored_tasks(self.machine))
        return self.rng.choice(names) if names else self.start()

    def agent_works(self, name, words):
        file, text = self.rng.choice(FILES), f"{name} in step {self.step}"
        self.ignored.append(notes := f"{name}-{self.step}.log")
        writing = f"notes={notes}; echo $notes >$notes; mkdir -p dir; echo {text} >{shlex.quote(file)}"
        prompt = f"{writing}; {self.rng.choice(AGENT_ENDINGS)}"
        self.run(*words(prompt))
        self.left[name, file] = text

    def start(self):
        name = f"t{self.step}"
        self.agent_works(name, lambda prompt: ("start", "claude", prompt, "--worktree", f"--name={name}"))
        return name

    def reply(self):
        name = self.some_task()
        self.step += 1
        self.agent_works(name, lambda prompt: ("reply", name, prompt))

    def operator_edits(self):
        file, text = self.rng.choice(FILES), f"the operator in step {self.step}\n"
        self.git.write({file: text, ".env": text})
        self.git(*self.rng.choice(OPERATOR_ENDINGS))
        if self.rng.random() < 0.4:
            self.git.write({file: f"{text}and committed\n"})
            self.git("add", file)
            self.git("commit", "-qm", "Mine", file)

    def merge(self):
        self.run("merge", self.rng.choice([self.some_task(), "--done"]), codes=(0, 1))

    def check(self):
        self.run("check", self.some_task(), codes=(0, 1))

    def close(self):
        self.run("close", self.rng.choice([self.some_task(), "--finished"]))

    def expire(self):
        age_tasks(self.machine)
        self.run("-m", "mw_cli.closing.expiry", program=sys.executable)

    def run(self, *words, program="mw-cli", codes=(0,)):
        head, dirty, before = self.git("rev-parse", "HEAD"), self.dirty(), self.operators_state()
        done = self.machine.run(program, *words)
        assert done.returncode in codes, (words, done.stderr)
        settle(self.machine)
        merged = set(self.git("diff", "--name-only", "--no-renames", "-z", head, "HEAD").split("\0")[:-1])
        assert words[0] == "merge" or not merged
        assert {file for file in merged if file in FILES} <= {file for _, file in self.left}
        assert (merged & dirty, self.dirty()) == (set(), dirty)
        after = self.operators_state()
        assert {key[1] for key in before | after if before.get(key) != after.get(key)} == merged
        if merged:
            with tempfile.TemporaryDirectory() as clone:
                self.git("clone", "-q", ".", clone)
                assert self.machine.run("sh", "-ec", CHECK, cwd=clone).returncode == 0

    def dirty(self):
        entries = self.git("--no-optional-locks", "status", "-zb", "-uall", "--no-renames", "--ignored")
        return {entry[3:] for entry in entries.split("\0")[1:-1]}

    def operators_state(self):
        paths = (path.relative_to(self.git.folder) for path in self.git.folder.rglob("*") if path.is_file())
        files = {("file", str(p)): (self.git.folder / p).read_bytes() for p in paths if p.parts[0] != ".git"}
        entries = (entry.partition("\t") for entry in self.git("ls-files", "-szv").split("\0")[:-1])
        index = {("index", path): entry for entry, _, path in entries}
        refs = [line for line in self.git("show-ref").splitlines() if not re.search("/mw[/-]|/main$", line)]
        own = [
            path
            for name in ("config", "logs/refs/stash", "hooks/*")
            for path in self.git.folder.glob(f".git/{name}")
        ]
        return files | index | {("git", ""): (refs, {path: path.read_bytes() for path in own})}

    def text_at(self, revision, file):
        return self.machine.run("git", "show", f"{revision}:{file}").stdout.strip()

    def verify_the_agents_files(self):
        tasks = stored_tasks(self.machine)
        for (name, file), text in list(self.left.items()):
            if self.text_at("main", file) == text:
                self.landed.append((file, self.left.pop((name, file))))
            elif self.text_at(f"mw/{name}", file) != text:
                assert name in tasks, f"{file} of {name} is lost"
                assert Path(read_private(tasks[name].place).worktree.path, file).read_text().strip() == text
        store = self.machine.home / ".local/share/mw-herdr"
        committed = self.git("log", "--branches", "--format=", "--name-only").split()
        for name in set(self.ignored) - set(committed):
            assert [*store.glob(f"worktrees/[!.]*/{name}"), *store.glob(f"trash/*/{name}")], f"{name} is lost"


def test_no_sequence_of_commands_loses_work(cli, machine, repository, rng, rounds):
    shell_claude.install(machine)
    repository.commit({".gitignore": ".env\n*.log\n"})
    cli.settings(f"[projects.'~/shop']\ncheck = '{CHECK}'\nrepairs = 0")
    day = Day(cli, repository, rng)
    deck = [day.start, day.reply, day.operator_edits, day.merge] * 2 + [day.check, day.close, day.expire]
    for _ in range(rounds):
        for action in [day.start, *rng.sample(deck, len(deck)), day.merge, day.expire]:
            day.step += 1
            action()
            day.verify_the_agents_files()
        for name in stored_tasks(machine):
            day.run("close", name)
        day.verify_the_agents_files()
        day.left.clear()
    for file, text in day.landed:
        assert repository("log", "--format=%h", f"-S{text}", "main", "--", file)
    assert not repository("for-each-ref", "refs/mw-herdr")
