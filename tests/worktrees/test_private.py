"""A worktree sees the project, and nothing that is done in it changes the project."""

import shutil
from pathlib import Path

import pytest

import mw_worktrees as w
from tests.worktrees.repositories import (
    LINES,
    Repository,
    commit,
    git,
    land,
    needs_git,
    paths,
    read,
    shell,
    write,
)

AGENTS_GIT = """
    echo new >new; git stash -u; git stash pop; git stash clear
    git config user.name Bot; git add new; git commit -qm Mine
    git tag -d v1; git tag v2; git branch -f main; git branch -D other; git remote add elsewhere /nowhere
    git update-ref refs/replace/$(git rev-parse HEAD^) HEAD^^ 2>/dev/null || true
    mkdir -p .git/hooks; echo 'exit 1' >"$(git rev-parse --git-path hooks)/pre-commit"
    git gc -q --prune=now
"""


def plain(repo):
    return repo


def sha256(repo):
    return Repository.create(repo.root.parent / "sha256", "--object-format=sha256")


def reftable(repo):
    needs_git(2, 45)
    return Repository.create(repo.root.parent / "reftable", "--ref-format=reftable")


def cloned(repo, *options):
    commit(repo.root, {"b": "second"})
    repo.git("config", "uploadpack.allowFilter", "true")
    repo.git("clone", *options, repo.root.as_uri(), repo.root.parent / "clone")
    return Repository(repo.root.parent / "clone")


def shallow(repo):
    return cloned(repo, "--depth=1")


def blobless(repo):
    return cloned(repo, "--filter=blob:none")


def linked(repo):
    repo.git("switch", "-c", "elsewhere")
    repo.git("worktree", "add", folder := repo.root.parent / 'linked é\n":here', "main")
    return Repository(folder)


def submodule(repo):
    outer = Repository.create(repo.root.parent / "outer")
    outer.git("-c", "protocol.file.allow=always", "submodule", "add", repo.root, "inner")
    return Repository(outer.root / "inner")


def state_of(repo):
    common = Path(repo.git("rev-parse", "--path-format=absolute", "--git-common-dir"))
    refs = [line for line in repo.git("show-ref").split("\n") if "/mw" not in line]
    return refs, repo.git("stash", "list"), read(common, "config"), list(common.glob("hooks/*"))


@pytest.mark.parametrize("kind", [plain, sha256, reftable, shallow, blobless, linked, submodule])
def test_no_git_command_of_the_agents_changes_the_project(repo, kind):
    repo = kind(repo)
    shell(repo.root, "git tag v1; git branch other; echo private >b; git stash -q")
    before, worktree = state_of(repo), repo.worktree({"a": LINES + "end\n"})
    shell(worktree.path, AGENTS_GIT)
    assert paths(w.save(worktree)) == ["a", "new"]
    assert state_of(repo) == before
    commit(repo.root, {"a": "start\n" + LINES})
    land(worktree)
    assert w.remove(worktree) == w.Removal()
    assert (read(repo.root, "a"), repo.git("log", "-1", "--format=%an")) == (
        f"start\n{LINES}end\n",
        "Operator",
    )
    assert repo.git("status", "--porcelain") == repo.git("fsck", "--no-dangling") == ""


def test_it_sees_the_projects_refs_and_they_are_fresh_at_each_turn(repo):
    repo = cloned(repo)
    shell(repo.root, "git tag v1; git branch kept; git branch dropped; git branch used")
    worktree = repo.worktree()
    assert git(worktree.path, "symbolic-ref", "refs/remotes/origin/HEAD") == "refs/remotes/origin/main"
    assert git(worktree.path, "remote", "get-url", "origin") == repo.git("remote", "get-url", "origin")
    shell(worktree.path, "git branch -f kept HEAD^; git branch own; git switch -q used; git pack-refs --all")
    first, moved = repo.git("rev-parse", "main"), commit(repo.root, {"b": "moved"})
    shell(repo.root, "git branch -D dropped; git branch -f kept; git branch -f used; git tag v2")
    w.ensure(worktree)
    refs = ("main", "v2", "v1", "own", "used", "kept")
    assert git(worktree.path, "rev-parse", *refs).split() == [
        *[moved] * 2,
        *[first] * 3,
        repo.git("rev-parse", "v1^"),
    ]
    assert not git(worktree.path, "branch", "--list", "dropped")


def test_an_identity_from_a_conditional_include_holds_there_too(repo, home):
    write(home, {"work": '[user]\nname = "At \\"my\\" work"\n[url "a.b"]\ninsteadOf = c\n'})
    write(home, {".gitconfig": f'{read(home, ".gitconfig")}[includeIf "gitdir:{repo.root}/"]\npath = work\n'})
    worktree = repo.worktree({"new": "new"})
    assert git(worktree.path, "config", "--get-all", "user.name").split("\n") == ["Operator", 'At "my" work']
    assert git(worktree.path, "config", "url.a.b.insteadOf") == "c"
    land(worktree)
    assert repo.git("log", "-1", "--format=%an") == 'At "my" work'


def test_no_program_is_run_that_the_agents_config_or_hooks_name(repo, home):
    worktree, plant = repo.worktree({"new": "new"}), f"touch {home}/ran"
    shell(worktree.path, "git add new; git commit -qm Mine; echo more >>new; git stash -q; echo again >>new")
    for name in ("reference-transaction", "post-index-change", "pre-commit"):
        Repository(Path(worktree.path)).hook(name, plant)
        git(worktree.path, "config", "--add", "hook.planted.event", name)
    for key in (
        "hook.planted.command",
        "core.fsmonitor",
        "filter.own.clean",
        "filter.own.smudge",
        "diff.external",
    ):
        git(worktree.path, "config", key, f"{plant}; cat")
    write(worktree.path, {".git/info/attributes": "* filter=own\n"})
    commit(repo.root, {"b": "moved"})
    assert w.bring_target_in(worktree, with_conflicts=False) == []
    assert paths(land(worktree)) == ["new"]
    w.remove(worktree)
    assert not (home / "ran").exists()


def test_a_git_folder_that_is_pointed_at_the_projects_is_replaced(repo):
    worktree = repo.worktree({"new": "new"})
    shell(worktree.path, f"rm -rf .git; ln -s '{repo.root}/.git' .git")
    moved = commit(repo.root, {"b": "moved"})
    w.bring_target_in(worktree, with_conflicts=False)
    assert (repo.git("rev-parse", "main"), repo.git("status", "--porcelain")) == (moved, "")
    assert paths(w.save(worktree)) == ["new"]


def test_a_filter_with_its_key_in_the_git_folder_and_a_relative_path(repo):
    repo.hook("rot", 'test -e "$(git rev-parse --git-dir)/key" && tr a-z n-za-m', folder="tools")
    write(repo.root, {".git/key": ""})
    shell(repo.root, "for way in clean smudge; do git config filter.rot.$way tools/rot; done")
    commit(
        repo.root, {"tools/rot": read(repo.root, "tools/rot"), ".gitattributes": "z filter=rot\n", "z": "abc"}
    )
    worktree = repo.worktree()
    assert read(worktree.path, "z") == "abc"
    write(worktree.path, {"z": "abcd"})
    w.save(worktree)
    assert repo.git("show", "mw/x:z") == "nopq"


def test_a_sparse_checkout_is_carried_and_deletes_nothing(repo):
    repo.git("sparse-checkout", "set", "--sparse-index", "docs")
    worktree = repo.worktree({"outside/new": "new"})
    assert git(worktree.path, "sparse-checkout", "list") == "docs"
    assert not Path(worktree.path, "src").exists()
    commit(repo.root, {"b": "moved"})
    with w.CheckFolders.of(worktree).one(1, pytest.fail) as folder:
        folder.reset(repo.git("rev-parse", "main"), "mw/x", "")
        assert read(folder.path, "src/c") == "c\n"
    assert paths(land(worktree)) == ["outside/new"]


def test_a_commit_that_the_agent_has_put_outside_the_cone_is_work(repo):
    worktree = repo.worktree()
    commit(worktree.path, {"src/c": "changed"})
    git(worktree.path, "sparse-checkout", "set", "docs")
    assert (paths(w.save(worktree)), repo.git("show", "mw/x:src/c")) == (["src/c"], "changed")


@pytest.mark.skipif(not shutil.which("git-lfs"), reason="needs Git LFS")
def test_git_lfs(repo):
    repo.git("lfs", "install")
    commit(repo.root, {".gitattributes": "*.bin filter=lfs -text\n", "old.bin": "old"})
    worktree = repo.worktree({"new.bin": "new"})
    shell(worktree.path, "rm old.bin; git checkout old.bin")
    commit(repo.root, {"later.bin": "later"})
    w.bring_target_in(worktree, with_conflicts=False)
    assert [read(worktree.path, name) for name in ("old.bin", "later.bin")] == ["old", "later"]
    land(worktree)
    assert (read(repo.root, "new.bin"), "oid sha256:" in repo.git("show", "main:new.bin")) == ("new", True)


def test_the_operators_gc_takes_nothing_that_we_borrow(repo):
    shell(
        repo.root,
        "git switch -qc topic; echo topic >topic; git add topic; git commit -qm topic; git switch -q main",
    )
    worktree = repo.worktree({"new": "first"}, base="topic")
    with w.setting_up(worktree):
        write(worktree.path, {"built": "built"})
    first = w.save(worktree).tree
    write(worktree.path, {"new": "second"})
    w.save(worktree)
    shell(repo.root, "git branch -D topic mw/x; git reflog expire --expire=now --all; git gc -q --prune=now")
    assert repo.git("show", f"{first}:new") == "first"
    assert git(worktree.path, "log", "--format=%s") == "topic\nfirst"
    assert paths(land(worktree)) == ["new"]


def test_a_project_that_has_moved_names_the_way_out(repo):
    worktree = repo.worktree({"new": "new"})
    repo.root.rename(moved := repo.root.parent / "moved")
    assert not w.is_merged(worktree)
    with pytest.raises(w.LeftOutError, match="moved or deleted"):
        w.remove(worktree)
    with pytest.raises(w.NoRepositoryError) as raised:
        land(worktree)
    shell("/", raised.value.way_out.partition("with: ")[2].replace("ITS-NEW-PLACE", str(moved)))
    repo.hook("pre-commit", "touch ~/hooked")
    assert (paths(land(worktree)), (Path.home() / "hooked").exists()) == (["new"], True)


def test_the_project_is_still_found_when_the_operators_linked_worktree_has_gone(repo):
    checkout = linked(repo)
    worktree = checkout.worktree({"new": "new"})
    repo.git("worktree", "remove", checkout.root)
    land(worktree)
    assert repo.git("show", "main:new") == "new"


@pytest.mark.parametrize("damage", ["rm -rf .git", "rm .git/index", "rm -rf .git; git init; git add -A"])
def test_a_sparse_worktree_that_loses_its_index_deletes_nothing(repo, damage):
    repo.git("sparse-checkout", "set", "docs")
    shell((worktree := repo.worktree({"new": "new"})).path, damage)
    assert paths(land(worktree)) == ["new"]


@pytest.mark.parametrize("name", ["index", "refs/heads", "logs"])
def test_nothing_is_written_through_a_link_in_the_worktrees_git_folder(repo, name):
    worktree = repo.worktree({"new": "new"})
    shell(
        worktree.path, f"git switch -q main; rm -rf .git/{name}; ln -s '{repo.root}/.git/{name}' .git/{name}"
    )
    commit(repo.root, {"b": "moved"})
    shell(repo.root, "echo staged >a; git add a")
    before = repo.git("status", "--short", "--branch"), repo.git("reflog")
    w.bring_target_in(worktree, with_conflicts=False)
    assert (repo.git("status", "--short", "--branch"), repo.git("reflog")) == before
    assert paths(w.save(worktree)) == ["new"]


def test_a_link_in_the_place_of_the_folder_is_not_followed(repo):
    other = Repository.create(repo.root.parent / "other")
    for remove in (w.remove, w.discard):
        worktree = repo.worktree(name=remove.__name__)
        shutil.rmtree(worktree.path)
        Path(worktree.path).symlink_to(other.root)
        remove(worktree)
    assert (other.git("status", "--porcelain"), other.subjects()) == ("", ["first"])
