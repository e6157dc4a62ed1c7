import os
from contextlib import ExitStack
from pathlib import Path

import pytest

import mw_worktrees as w
from tests.support.machine import wait_for
from tests.worktrees.repositories import commit, git, read, shell, write

KEPT = [
    "node_modules/x",
    "web/node_modules/x",
    ".venv/pyvenv.cfg",
    ".venv/CACHEDIR.TAG",
    "target/CACHEDIR.TAG",
]


class HadToWaitError(Exception):
    pass


def refuse_to_wait():
    raise HadToWaitError


@pytest.fixture
def folders(repo):
    return w.CheckFolders.of(repo.worktree())


@pytest.fixture
def folder(folders):
    with folders.one(1, refuse_to_wait) as folder:
        yield folder


def files_in(folder):
    paths = (path.relative_to(folder.path) for path in Path(folder.path).rglob("*") if not path.is_dir())
    return {str(path) for path in paths if path.parts[0] != ".git"}


def test_it_holds_exactly_the_commit_and_the_included_files_whatever_the_last_check_did(repo, folder, home):
    head = repo.git("rev-parse", "HEAD")
    write(repo.root, {".env": "mine", ".worktreeinclude": ".env\n"})
    folder.reset(head, "mw/x", "")
    shell(
        folder.path,
        f"""cp -p b ~/b; echo B >b; touch -r ~/b b; chmod +x a; echo theirs >.env; git config alias.x y
        mv src {home}/src; ln -s {home}/src src; mkdir -p empty __pycache__ ignored/closed; git init -q nested
        touch __pycache__/x ignored/closed/x; chmod 500 ignored/closed""",
    )
    folder.reset(head, "mw/x", "")
    assert sorted(os.listdir(folder.path)) == [".env", ".git", ".gitignore", "a", "b", "src"]
    assert (read(folder.path, "b"), read(folder.path, ".env"), os.listdir(home / "src")) == (
        "b\n",
        "mine",
        ["c"],
    )
    assert git(folder.path, "status", "--short", "--branch") == "## mw/x"
    assert "alias" not in read(folder.path, ".git/config")
    assert not os.path.islink(f"{folder.path}/src")


def test_a_file_that_is_the_same_is_not_written_again(repo, folder):
    folder.reset(repo.git("rev-parse", "HEAD"), "mw/x", "")
    written = os.stat(f"{folder.path}/a").st_mtime_ns
    folder.reset(commit(repo.root, {"b": "new"}), "mw/x", "")
    assert (os.stat(f"{folder.path}/a").st_mtime_ns, read(folder.path, "b")) == (written, "new")


@pytest.mark.parametrize(
    ("changed", "setup", "is_kept"),
    [
        ("b", "", True),
        ("b", "another", False),
        *(
            (name, "", False)
            for name in ("uv.lock", "web/package.json", "pnpm-lock.yaml", "requirements/dev.txt")
        ),
    ],
)
def test_dependencies_are_kept_unless_a_manifest_differs_and_caches_always(
    repo, folder, changed, setup, is_kept
):
    folder.reset(repo.git("rev-parse", "HEAD"), "mw/x", "")
    write(folder.path, dict.fromkeys([*KEPT, "web/junk"], "x"))
    folder.mark_set_up()
    folder.reset(commit(repo.root, {changed: "new"}), "mw/x", setup)
    assert files_in(folder) - set(repo.git("ls-files").split()) == set(KEPT if is_kept else KEPT[-1:])


@pytest.mark.parametrize(
    ("written", "gone"),
    [
        ("node_modules/.tmp/built", []),
        ("node_modules/x", ["node_modules/x"]),
        (".venv/lib/installed.py", [".venv/pyvenv.cfg", ".venv/CACHEDIR.TAG"]),
    ],
)
def test_nothing_that_a_check_wrote_among_the_dependencies_is_kept(repo, folder, written, gone):
    folder.reset(head := repo.git("rev-parse", "HEAD"), "mw/x", "")
    write(folder.path, dict.fromkeys(KEPT, "x"))
    folder.mark_set_up()
    write(folder.path, {written: "by the check"})
    folder.reset(head, "mw/x", "")
    assert files_in(folder) - set(repo.git("ls-files").split()) == set(KEPT) - set(gone)


def test_edits_are_those_of_tracked_files(repo, folder):
    folder.reset(head := repo.git("rev-parse", "HEAD"), "mw/x", "")
    write(folder.path, {"a": None, "b": "B", "src/c": "c\n", "created": "x"})
    assert {path: bool(change.new) for path, change in folder.edits(head).items()} == {"a": False, "b": True}


def test_there_are_as_many_as_asked_for_and_a_merge_goes_first(folders):
    def while_the_merge_waits():
        holding.close()
        with pytest.raises(HadToWaitError), folders.one(2, refuse_to_wait):
            pass

    with ExitStack() as holding:
        assert len({holding.enter_context(folders.one(2, refuse_to_wait)).path for _ in range(2)}) == 2
        with pytest.raises(HadToWaitError), folders.one(2, refuse_to_wait):
            pass
        with folders.one(2, while_the_merge_waits, goes_first=True), folders.one(2, refuse_to_wait):
            pass


def test_they_go_with_the_projects_last_worktree(repo, folders):
    other = repo.worktree(name="other")
    with folders.one(1, refuse_to_wait) as folder:
        folder.reset(repo.git("rev-parse", "HEAD"), "mw/x", "")
    for worktree in (repo.handle(), other):
        assert os.path.isdir(folder.path)
        w.remove(worktree)
        w.forget(worktree)
    wait_for(lambda: not os.listdir(os.path.dirname(folders.path)))


def test_new_attributes_apply_to_files_that_have_not_changed(repo, folder):
    folder.reset(repo.git("rev-parse", "HEAD"), "mw/x", "")
    folder.reset(commit(repo.root, {".gitattributes": "b text eol=crlf\n"}), "mw/x", "")
    assert Path(folder.path, "b").read_bytes() == b"b\r\n"


def test_a_commit_uses_nothing_that_the_last_check_left(repo, folder, home):
    folder.reset(head := repo.git("rev-parse", "HEAD"), "mw/x", "")
    shell(folder.path, f"ln -sf '{repo.root}/.git/index' .git/index; echo '#!/bin/false' >git; chmod +x git")
    draft = commit(repo.root, {"b": "draft"})
    shell(repo.root, "echo staged >a; git add a")
    environment = os.environ | {"PATH": f"{folder.path}:{os.environ['PATH']}"}
    made = w.Committer(repo.handle()).commit_with_hooks(
        w.Draft("x", draft, [head], w.SavedWork("", "")), "Made", folder, "main", environment
    )
    assert (repo.git("show", f"{made}:b"), repo.git("status", "--short")) == ("draft", "M  a")
