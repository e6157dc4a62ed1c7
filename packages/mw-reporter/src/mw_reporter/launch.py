"""How the follower is started in a pane."""

import os
from typing import NamedTuple

from mw_follow_turn.turn import Task, Turn, TurnIds, is_default_root
from mw_herdr_client.places import account_home

# What stays in a pane that cannot find the follower, so that the row does too.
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

    @property
    def typed_command(self) -> str:
        program = '"$MW_FOLLOW_TURN"' if "MW_FOLLOW_TURN" in self.env else "mw-follow-turn"
        return f"exec {program} {' '.join(self.ids)}"

    @property
    def typed_env(self) -> dict[str, str]:
        return self.env | {"MW_HERDR_PANE": "1"}


def launch_for(task: Task, turn: Turn, *, titled: bool) -> Launch:
    env = {"MW_HERDR_TITLED": "1"} if titled else {}
    if not is_default_root(task.place.root):
        env["MW_ROOT"] = task.place.root
    follower = os.environ.get("MW_FOLLOW_TURN")
    if follower and os.path.realpath(follower) != os.path.realpath(default_follower()):
        env["MW_FOLLOW_TURN"] = os.path.abspath(follower) if "/" in follower else follower
    return Launch(task.ids(turn), env)


def default_follower() -> str:
    return f"{account_home()}/.local/bin/mw-follow-turn"
