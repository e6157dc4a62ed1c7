"""Real tools install a dependency and pass their tests while confined, from empty caches."""

import os
import shutil
import sys
from pathlib import Path

import pytest

from tests.cli import shell_claude
from tests.support.machine import INDEX_SETTINGS, SCRIPTS, needs_confinement

PYTHON = {
    ".gitignore": ".venv\n*.egg-info\n",
    "pyproject.toml": """[project]\nname = "shop"\nversion = "1"\ndependencies = ["pytest"]
[build-system]\nrequires = ["setuptools"]\nbuild-backend = "setuptools.build_meta"\n""",
    "src/shop/__init__.py": "ANSWER = 41\n",
    "test_shop.py": "import shop\n\n\ndef test_it():\n    assert shop.ANSWER == 42\n",
}
NODE = {
    ".gitignore": "node_modules\n",
    "package.json": '{"scripts": {"test": "node --test"}, "dependencies": {"is-number": "7"}}',
    "shop.js": "exports.answer = 41\n",
    "shop.test.js": "require('assert')(require('is-number')(1) && require('./shop').answer === 42)\n",
}
RUST = {
    ".gitignore": "target\n",
    "Cargo.toml": '[package]\nname = "shop"\nedition = "2021"\n[dependencies]\nitoa = "1"\n',
    "src/lib.rs": "pub const ANSWER: u8 = 41;\n",
    "tests/it.rs": '#[test]\nfn it() { assert_eq!(itoa::Buffer::new().format(shop::ANSWER), "42"); }\n',
}
GO = {
    "go.mod": "module shop\n\ngo 1.21\n\nrequire github.com/google/uuid v1.6.0\n",
    "shop.go": 'package shop\n\nimport _ "github.com/google/uuid"\n\nconst Answer = 41\n',
    "a_test.go": 'package shop\nimport "testing"\nfunc Test(t *testing.T) { if Answer != 42 { t.Fail() } }',
}
SUITES = {
    "uv": (PYTHON, f"uv sync -q --python {sys.executable}", "uv run pytest -q"),
    "uv, not editable": (
        PYTHON,
        f"uv sync -q --no-editable --python {sys.executable}",
        ".venv/bin/pytest -q",
    ),
    "python3": (PYTHON, "python3 -m venv .venv; .venv/bin/pip install -q -e .", ".venv/bin/pytest -q"),
    "npm": (NODE, "npm install --no-audit", "npm test"),
    "cargo": (RUST, "cargo fetch", "cargo test -q"),
    "go": (GO, "go mod tidy", "go test ./..."),
}
REGISTRY_VARIABLES = (
    "NPM_CONFIG_",
    "NODE_EXTRA_CA",
    "CARGO_HTTP",
    "CARGO_REGISTR",
    "GOPROXY",
    "GOSUMDB",
    "GONOSUM",
    "GOFLAGS",
)
REGISTRY_FILES = (
    ".npmrc",
    ".cargo/config.toml",
    ".config/go/env",
    ".config/pip/pip.conf",
    ".config/uv/uv.toml",
)


@pytest.fixture
def machine(confined_machine):
    """It reaches the package registries as this machine does."""
    for name in filter(lambda name: (Path.home() / name).exists(), REGISTRY_FILES):
        confined_machine.write(name, (Path.home() / name).read_bytes())
    confined_machine.env |= {name: value for name, value in INDEX_SETTINGS.items() if "CACHE" not in name}
    confined_machine.env |= {
        name: value for name, value in os.environ.items() if name.upper().startswith(REGISTRY_VARIABLES)
    }
    confined_machine.env["RUSTUP_HOME"] = os.environ.get("RUSTUP_HOME", str(Path.home() / ".rustup"))
    return confined_machine


@needs_confinement
@pytest.mark.sampled(1)
@pytest.mark.parametrize("tool", SUITES)
def test_a_real_suite_passes_with_the_work_and_fails_without(cli, machine, repository, tool):
    files, setup, check = SUITES[tool]
    if not (found := shutil.which(setup.split()[0], path=f"{SCRIPTS}:{os.environ['PATH']}")):
        pytest.skip(f"{tool} is not installed")
    machine.env["PATH"] = machine.env["PATH"].replace(":/usr/bin", f":{os.path.dirname(found)}:/usr/bin", 1)
    shell_claude.install(machine)
    repository.commit(files)
    cli.settings(f"[projects.'~/shop']\nsetup = '{setup}'\ncheck = '{check}'\nrepairs = 0")
    (source,) = (name for name, text in files.items() if "= 41" in text)
    for name, answer, said in (
        ("right", 42, "done, checked, +1 −1"),
        ("wrong", 43, "failed, +1 −1 — check failed"),
    ):
        cli.start(f"sed s/41/{answer}/ {source} >new && mv new {source}", "--worktree", name=name)
        assert cli("wait", name, timeout=600).stdout.startswith(f"{name}: {said}"), cli("logs", name).stdout
