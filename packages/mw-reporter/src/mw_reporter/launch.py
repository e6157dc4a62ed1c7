"""How the follower is started in a pane."""

import os
from typing import NamedTuple

from mw_herdr_client.places import account_home
from mw_records import Task, Turn, TurnIds, is_default_root

# A pane that cannot find the follower runs this instead, because its row would go if the pane closed.
STAND_IN = ["sleep", "2147483647"]
# `sh -c` reads no rc file, and `exec` leaves the follower as the pane's own process. A root that is not
# in its default place comes as MW_ROOT, so the server's own XDG_DATA_HOME could only mislead.
_SCRIPT = (
    'export MW_HERDR_PANE=1 PATH="$PATH:$HOME/.local/bin"; unset XDG_DATA_HOME; '
    'follower=$(command -v "${MW_FOLLOW_TURN:-$0}") && test -x "$follower" && exec "$follower" "$@"; '
    'echo "$0 was not found, so this turn has no transcript here. For the fix, run: mw-cli doctor"; '
    f"exec {' '.join(STAND_IN)}"
)


class Launch(NamedTuple):
    """What a pane needs to follow a turn. `env` is the only place where a path is ever sent."""

    ids: TurnIds
    env: dict[str, str]

    @property
    def command(self) -> list[str]:
        return ["sh", "-c", _SCRIPT, "mw-follow-turn", *self.ids]


class RowOptions(NamedTuple):
    """What the caller chose. `follower` is empty unless it is outside its default place."""

    titled: bool = False
    follower: str = ""

    @classmethod
    def of_this_process(cls, *, titled: bool) -> "RowOptions":
        follower = os.environ.get("MW_FOLLOW_TURN", "")
        if not follower or os.path.realpath(follower) == os.path.realpath(default_follower()):
            return cls(titled)
        return cls(titled, os.path.abspath(follower) if "/" in follower else follower)


def launch_for(task: Task, turn: Turn, options: RowOptions) -> Launch:
    env = {
        "MW_HERDR_TITLED": "1" if options.titled else "",
        "MW_ROOT": "" if is_default_root(task.place.root) else task.place.root,
        "MW_FOLLOW_TURN": options.follower,
    }
    return Launch(task.ids(turn), {name: value for name, value in env.items() if value})


def default_follower() -> str:
    return f"{account_home()}/.local/bin/mw-follow-turn"
