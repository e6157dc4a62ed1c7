"""The operator's git repository, in the folder from which they type."""

from tests.support.machine import needs

PROTECTION = """while read -r old new ref; do
  [ "$ref" != refs/heads/main ] || [ -n "$MAY_MERGE" ] || { echo "error: main is protected"; exit 1; }
done"""


class Repository:
    def __init__(self, machine):
        self.machine, self.folder = machine, machine.folder
        machine.write(".gitconfig", "[user]\nname = Operator\nemail = operator@example.test\n")
        self("init", "-q", "-b", "main")
        self.commit({"a.txt": "one\ntwo\nthree\n", "src/b.txt": "b\n", ".gitignore": ".env\n"})

    def __call__(self, *words, **options):
        done = self.machine.run(needs("git"), *words, **options)
        assert done.returncode == 0, done.stderr
        return done.stdout.strip()

    def write(self, files):
        for name, text in files.items():
            (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
            (self.folder / name).write_text(text)

    def commit(self, files):
        self.write(files)
        self("add", *files)
        self("commit", "-q", "-m", f"Change {', '.join(files)}")

    def subjects(self):
        """Those of the commits after the first, oldest first."""
        return self("log", "--reverse", "--format=%s").splitlines()[1:]

    def branches(self):
        return self("branch", "--format=%(refname:short)").split()

    def hook(self, name, script, git_folder=None):
        path = self.machine.write(
            (git_folder or self.folder / ".git") / "hooks" / name, f"#!/bin/sh\n{script}\n"
        )
        path.chmod(0o755)
        return path

    def add_remote(self):
        """A bare repository, which takes no push to main but from a test's `colleague`."""
        hub = self.folder.parent / "hub.git"
        self("clone", "-q", "--bare", ".", hub)
        self.hook("pre-receive", PROTECTION, hub)
        self("remote", "add", "origin", hub)
        self("fetch", "-q")
        self("branch", "-q", "--set-upstream-to=origin/main")
        return hub

    def colleague(self, script):
        """Runs it in a second clone, which is up to date."""
        clone = self.folder.parent / "theirs"
        if not clone.exists():
            self("clone", "-q", self.folder.parent / "hub.git", clone)
        done = self.machine.run(
            "sh", "-ec", f"git fetch -q --prune; {script}", cwd=clone, env={"MAY_MERGE": "1"}
        )
        assert done.returncode == 0, done.stderr
