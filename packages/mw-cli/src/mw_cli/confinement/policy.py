"""What a confined command may read and write."""

import contextlib
import glob
import os
import shutil
import string
import sys
from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

from mw_agents import AGENTS, SEPARATE_CACHES
from mw_records import roots
from mw_worktrees import common_folder, main_checkout

from ..settings import ProjectSettings

_CREDENTIALS = """
    $HOME/.ssh $HOME/.gnupg $HOME/.password-store $HOME/.git-credentials $XDG_CONFIG_HOME/git/credentials
    $HOME/.aws $HOME/.azure $HOME/.kube $HOME/.docker/config.json $HOME/.vault-token
    $XDG_CONFIG_HOME/gh $XDG_CONFIG_HOME/glab-cli $XDG_CONFIG_HOME/gcloud $XDG_CONFIG_HOME/op
    $HOME/.pypirc $CARGO_HOME/credentials $CARGO_HOME/credentials.toml $HOME/.gem/credentials
    $XDG_DATA_HOME/keyrings $XDG_RUNTIME_DIR/keyring $XDG_RUNTIME_DIR/gnupg $XDG_RUNTIME_DIR/bus
    $HOME/Library/Keychains $XDG_CONFIG_HOME/herdr $XDG_STATE_HOME/mw-herdr
"""
_TEMPORARY = "/tmp /var/tmp $TMPDIR"
# The rest of /dev has the disks, which root could write.
_DEVICES_ON_LINUX = "null zero full random urandom tty ptmx pts shm fuse kvm dri nvidia*"
_CACHES_ON_MACOS = "$HOME/Library/Caches $HOME/Library/Logs $HOME/Library/Developer"
# These are `confstr`'s numbers for DARWIN_USER_TEMP_DIR and DARWIN_USER_CACHE_DIR.
_DARWIN_USER_FOLDERS = (65537, 65538)
# A confined tool cannot make these, as it may not write the folders above them. Folders end with a slash.
_CACHES_OF_TOOLS = {
    "sh": "$XDG_CACHE_HOME/",
    "npm": "$HOME/.npm/",
    "node": "$XDG_CACHE_HOME/node/ $XDG_CACHE_HOME/node-gyp/",
    "pnpm": "$XDG_CACHE_HOME/pnpm/",
    "yarn": "$XDG_CACHE_HOME/yarn/ $HOME/.yarn/berry/",
    "python3": "$XDG_CACHE_HOME/pip/",
    "poetry": "$XDG_CACHE_HOME/pypoetry/",
    "go": "$XDG_CACHE_HOME/go-build/ $GOPATH/pkg/",
    "cargo": """
        $CARGO_HOME/registry/ $CARGO_HOME/git/
        $CARGO_HOME/.package-cache $CARGO_HOME/.package-cache-mutate $CARGO_HOME/.global-cache
    """,
}
_CACHES = """
    $GOCACHE $GOMODCACHE $PIP_CACHE_DIR $npm_config_cache
    $HOME/.yarn/berry $HOME/.gradle/caches $HOME/.m2/repository
"""
# uv, pnpm and Bun hard-link their caches into every environment, and pre-commit runs the code in its own. A
# write to one would reach the operator's checkout, so a confined command gets caches of ours in their place.
_SHARED_CACHES = "$XDG_CACHE_HOME/uv $XDG_CACHE_HOME/pre-commit $UV_CACHE_DIR $PRE_COMMIT_HOME"
_OUR_CACHES = SEPARATE_CACHES | {"PNPM_HOME": "pnpm"}
_DEFAULTS = {
    "XDG_CACHE_HOME": ".cache",
    "XDG_CONFIG_HOME": ".config",
    "XDG_DATA_HOME": ".local/share",
    "XDG_STATE_HOME": ".local/state",
    "CARGO_HOME": ".cargo",
    "GOPATH": "go",
}


class Policy(NamedTuple):
    """All paths exist, and have no links. Anything may be read that is not hidden.

    Where one path is inside another, the inner decides, but all of a `temporary` folder is open.
    """

    temporary: Sequence[str] = ()
    writable: Sequence[str] = ()
    readable: Sequence[str] = ()
    """These cannot be written."""
    hidden: Sequence[str] = ()


class Surroundings(NamedTuple):
    folder: str
    """The command's own."""
    project: str
    """The root of the operator's checkout."""
    subfolder: str
    store: str
    """Our folder with the worktrees, the check folders and the trash."""


def policy_for(place: Surroundings, settings: ProjectSettings, environment: Mapping[str, str]) -> Policy:
    """It makes the caches that the installed tools lack."""
    expanded, checkouts = partial(_expanded, environment), {place.project, main_checkout(place.project)}
    for tool, paths in _CACHES_OF_TOOLS.items():
        if shutil.which(tool, path=environment.get("PATH")):
            _make(expanded(paths))
    _make([our_caches := f"{place.store}/caches/"])
    temporary = [*expanded(_TEMPORARY), *_always_open()]
    caches = expanded(*_CACHES_OF_TOOLS.values(), _CACHES, _CACHES_ON_MACOS)
    # A check can put a link in any of these, so nothing inside one is resolved and granted to the next check.
    open_to_it = [place.folder, *temporary, *caches]
    writable = _real(
        [place.folder, our_caches, *_outside(caches, open_to_it), *_chosen(place, settings.writable)]
    )

    environments = [*_environments(place, checkouts), *expanded("$VIRTUAL_ENV $CONDA_PREFIX")]
    shared = [path for path in expanded(_SHARED_CACHES) if not os.path.islink(path)]
    shared += _outside(
        [common_folder(place.project), *environments, *_chosen(place, settings.readable)], [place.folder]
    )
    readable = [path for path in _real(shared) if path not in writable]

    logins = (agent.logins for agent in AGENTS.values())
    hidden = _real([*checkouts, place.store, *roots(), *expanded(_CREDENTIALS, *logins)])
    hidden = [path for path in hidden if path not in (*writable, *readable)]
    return Policy(_real(temporary), writable, readable, hidden)


def confined_environment(environment: Mapping[str, str], store: str) -> dict[str, str]:
    """The ssh agent's socket is in a temporary folder, where it cannot be hidden."""
    kept = {name: value for name, value in environment.items() if name != "SSH_AUTH_SOCK"}
    return kept | {name: f"{store}/caches/{folder}" for name, folder in _OUR_CACHES.items()}


def pnpm_store_of(folder: str, store: str) -> dict[str, str]:
    """pnpm refuses to change modules from another store, so an agent gets the one that setup had."""
    ours = f"{store}/caches/{_OUR_CACHES['PNPM_HOME']}"
    with contextlib.suppress(OSError):
        if ours in Path(folder, "node_modules/.modules.yaml").read_text(errors="replace"):
            return {"PNPM_HOME": ours}
    return {}


def _expanded(environment: Mapping[str, str], *lists: str) -> list[str]:
    """The paths in these lists, less those that begin with a variable which is unset and has no default."""
    home = environment.get("HOME") or os.path.expanduser("~")
    defaults = {"HOME": home} | {name: f"{home}/{folder}" for name, folder in _DEFAULTS.items()}
    variables = defaults | {name: value for name, value in environment.items() if value}
    paths = (string.Template(word).safe_substitute(variables) for text in lists for word in text.split())
    return [path for path in paths if os.path.isabs(path)]


def _always_open() -> list[str]:
    if sys.platform == "darwin":
        return ["/dev", *filter(None, map(os.confstr, _DARWIN_USER_FOLDERS))]
    return [path for name in _DEVICES_ON_LINUX.split() for path in glob.glob(f"/dev/{name}")]


def _outside(paths: Iterable[str], folders: Sequence[str]) -> list[str]:
    return [path for path in paths if not any(Path(folder) in Path(path).parents for folder in folders)]


def _chosen(place: Surroundings, paths: Sequence[str]) -> list[str]:
    return [os.path.join(place.project, os.path.expanduser(path)) for path in paths]


def _environments(place: Surroundings, checkouts: Iterable[str]) -> list[str]:
    """The operator's virtual environments and `node_modules`, at the root and where the task was started."""
    found = []
    for folder in {os.path.join(root, inside) for root in checkouts for inside in ("", place.subfolder)}:
        with contextlib.suppress(OSError):
            found += [
                entry.path
                for entry in os.scandir(folder)
                if entry.name == "node_modules" or os.path.isfile(f"{entry.path}/pyvenv.cfg")
            ]
    return found


def _make(paths: Iterable[str]) -> None:
    for path in paths:
        with contextlib.suppress(OSError):
            os.makedirs(os.path.dirname(path), mode=0o700, exist_ok=True)
            if not os.path.lexists(path):
                Path(path).touch()


def _real(paths: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(os.path.realpath(path) for path in paths if os.path.exists(path)))
