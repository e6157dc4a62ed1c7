"""`nox` runs lint, types, build and tests. The other sessions are run by name."""

import os
import shutil
from pathlib import Path

import nox

nox.options.sessions = ["lint", "types", "build", "tests"]
nox.options.reuse_existing_virtualenvs = True

PROJECT = nox.project.load_toml("pyproject.toml")
MEMBERS = sorted(str(path) for path in Path("packages").iterdir() if path.is_dir())


def group(name: str) -> tuple[str, ...]:
    return nox.project.dependency_groups(PROJECT, name)


def install_product(session: nox.Session, *tools: str) -> None:
    """As a wheel, not in place, so that what is tested is what users get."""
    session.install(*PROJECT["project"]["dependencies"], *tools)
    session.install("--force-reinstall", "--no-deps", ".")


@nox.session
def lint(session: nox.Session) -> None:
    """Run ruff on all code, and hold the packages to the table of imports."""
    install_product(session, *group("lint"))
    session.run("ruff", "check", ".")
    session.run("ruff", "format", "--check", ".")
    session.run("lint-imports", "--no-cache")


@nox.session
def types(session: nox.Session) -> None:
    """Run mypy, in strict mode, on the source."""
    session.install(*PROJECT["project"]["dependencies"], *group("types"), "nox")
    session.run("mypy")


@nox.session
def build(session: nox.Session) -> None:
    """Build the root distribution into dist/, and the six members into dist/members/."""
    session.install("build", "hatchling")
    shutil.rmtree("dist", ignore_errors=True)
    for source, folder in [(".", "dist"), *((member, "dist/members") for member in MEMBERS)]:
        session.run("python", "-m", "build", "--no-isolation", "--outdir", folder, source, silent=True)


@nox.session
def tests(session: nox.Session) -> None:
    """Run the tests on the installed packages. Those that need a real herdr skip without one."""
    install_product(session, *group("tests"))
    # More workers than cores, because many tests wait out a deadline.
    session.run("pytest", f"--numprocesses={min((os.cpu_count() or 1) + 2, 8)}", *session.posargs)


@nox.session
def live(session: nox.Session) -> None:
    """Run the tests that need a real herdr, from HERDR_BIN or PATH, the load tests included."""
    install_product(session, *group("tests"))
    session.run("pytest", "-m", "live", "--load", *session.posargs)


@nox.session
def acceptance(session: nox.Session) -> None:
    """Run the live acceptance here, or on a pool with `-- --worker NAME`."""
    install_product(session)
    session.run("python", "-m", "acceptance", *session.posargs)


@nox.session
def fuzz(session: nox.Session) -> None:
    """Run the parsers' property tests for longer, from a fresh seed, or from `-- --seed=N`."""
    install_product(session, *group("tests"))
    seed = f"--seed={int.from_bytes(os.urandom(4))}"
    session.run("pytest", "tests/fuzz", "--numprocesses=auto", "--rounds=100", seed, *session.posargs)


@nox.session
def bench(session: nox.Session) -> None:
    """Measure each figure in docs/performance.md beside its baseline. Name some to run only those."""
    install_product(session, *group("bench"))
    session.run("python", "-m", "tests.bench", *session.posargs)
