"""The operator's git repository, in the folder from which they type."""

from tests.support.machine import needs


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
