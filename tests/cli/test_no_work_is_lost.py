"""Whatever agents and the operator do, in whatever order, no command of ours loses their work."""

import shlex
import sys
from pathlib import Path

from mw_records import read_private
from tests.cli import shell_claude
from tests.cli.shell_claude import age_tasks, settle, stored_tasks

FILES = ["a.txt", "src/b.txt", "n1", "n2", "n3", "dir/n4", "dir/é 5", "n6"]
AGENT_ENDINGS = [
    "true",
    "true",
    "git add -A && git commit -qm mine",
    "git switch -q --detach && git add -A && git commit -qm mine",
    "false",
]
OPERATOR_ENDINGS = [["status"], ["add", "-A"], ["stash", "-u"], ["stash", "-u"]]


class Day:
    """Every text is written once only, so to find it is to find that very edit."""

    def __init__(self, cli, repository, rng):
        self.cli, self.machine, self.git, self.rng = cli, cli.machine, repository, rng
        self.left = {}  # By task and file, the text that the agent left and that has not reached the target.
        self.landed, self.step = [], 0

    def some_task(self):
        names = sorted(stored_tasks(self.machine))
        return self.rng.choice(names) if names else self.start()

    def agent_works(self, name, words):
        file, text = self.rng.choice(FILES), f"{name} in step {self.step}"
        prompt = f"mkdir -p dir; echo {text} >{shlex.quote(file)}; {self.rng.choice(AGENT_ENDINGS)}"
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
        assert merged <= {file for _, file in self.left if words[0] == "merge"}
        assert (merged & dirty, self.dirty()) == (set(), dirty)
        after = self.operators_state()
        assert {key[1] for key in before | after if before.get(key) != after.get(key)} == merged

    def dirty(self):
        entries = self.git("--no-optional-locks", "status", "-zb", "-uall", "--no-renames", "--ignored")
        return {entry[3:] for entry in entries.split("\0")[1:-1]}

    def operators_state(self):
        paths = (path.relative_to(self.git.folder) for path in self.git.folder.rglob("*") if path.is_file())
        files = {("file", str(p)): (self.git.folder / p).read_bytes() for p in paths if p.parts[0] != ".git"}
        entries = (entry.partition("\t") for entry in self.git("ls-files", "-szv").split("\0")[:-1])
        index = {("index", path): entry for entry, _, path in entries}
        return files | index | {("stash", ""): self.git("stash", "list", "--format=%H %gs")}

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


def test_no_sequence_of_commands_loses_work(cli, machine, repository, rng, rounds):
    shell_claude.install(machine)
    day = Day(cli, repository, rng)
    deck = [day.start, day.reply, day.operator_edits, day.merge] * 2 + [day.close, day.expire]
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
    assert len(repository("worktree", "list").splitlines()) == 1
