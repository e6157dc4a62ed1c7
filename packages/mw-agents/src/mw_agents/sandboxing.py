"""What the agents' own sandboxes need: programs to start with, and caches that their tools may write."""

import contextlib
import os
import re
import shutil
import sys
from typing import NamedTuple

from .agent import Agent, Sandbox, Site

_PACKAGE_OF = {"bwrap": "bubblewrap"}
# uv, pnpm and Bun hard-link their caches into every environment, so the operator's must stay read-only.
SEPARATE_CACHES = {
    "UV_CACHE_DIR": "uv",
    "UV_TOOL_DIR": "uv-tools",
    "PRE_COMMIT_HOME": "pre-commit",
    "BUN_INSTALL_CACHE_DIR": "bun",
}
_OUR_CACHES = SEPARATE_CACHES | {"PIP_CACHE_DIR": "pip", "npm_config_cache": "npm", "GOCACHE": "go-build"}


class Caches(NamedTuple):
    folders: list[str]
    variables: dict[str, str]
    """These lead the tools into the folders."""


def writable_caches(site: Site) -> Caches:
    """The first folder is the one that a setup fills. All are made now, as a sandboxed tool could not."""
    environ, data = site.environ, site.environ.get("XDG_DATA_HOME", "")
    ours = f"{data if os.path.isabs(data) else f'{site.home}/.local/share'}/mw-herdr/caches"
    folders = [ours]
    if _is_installed("cargo", site):
        cargo = environ.get("CARGO_HOME") or f"{site.home}/.cargo"
        folders += [f"{cargo}/registry", f"{cargo}/git"]
    if _is_installed("go", site):
        go = environ.get("GOPATH", "").partition(":")[0] or f"{site.home}/go"
        folders += filter(None, [f"{go}/pkg", environ.get("GOMODCACHE")])
    for folder in folders:
        with contextlib.suppress(OSError):
            os.makedirs(folder, exist_ok=True)
    return Caches(folders, {name: f"{ours}/{folder}" for name, folder in _OUR_CACHES.items()})


def sandbox_to_propose(agent: Agent, site: Site) -> Sandbox:
    """It runs the agent to learn its version, which is too slow to do for every turn."""
    if agent.sandbox_since:
        version = re.search(r"(\d+)\.(\d+)\.(\d+)", site.output_of("--version"))
        if not version or tuple(map(int, version.groups())) < agent.sandbox_since:
            wanted = ".".join(map(str, agent.sandbox_since))
            return Sandbox(lack=f"its sandbox needs you to update it to {wanted} or later")
    return agent.sandbox(site)


def lack_on_linux(site: Site, *programs: str) -> str:
    """It is empty if they are all installed, and on macOS, which has a sandbox built in."""
    missing = [_PACKAGE_OF.get(name, name) for name in programs if not _is_installed(name, site)]
    if sys.platform != "linux" or not missing:
        return ""
    return f"its sandbox needs you to install {' and '.join(missing)}"


def _is_installed(program: str, site: Site) -> bool:
    return shutil.which(program, path=site.environ.get("PATH")) is not None
