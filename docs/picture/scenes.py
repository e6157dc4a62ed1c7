"""The ten tasks in the picture: the demo's five, and five more in two other folders."""

from mw_cli.demo import scenes
from mw_cli.demo.scenes import LONG_SECONDS, Scene
from mw_cli.demo.scripts import Claude, Codex

GROUP = "release"

_MEMBERS = (
    scenes.FIXING,
    scenes.ASKING._replace(title="CSV"),
    Scene(
        "Soak",
        Claude().say("I'll run it under load.").run("make soak", "No leaks.", seconds=LONG_SECONDS),
    ),
    scenes.DOCUMENTING,
)

SCENES = (
    *(scene._replace(group=GROUP, folder="shop") for scene in _MEMBERS),
    Scene("Add paging", Claude().ask("Paging works.", "Which page size?", "50", "100"), "", "api"),
    Scene("Upgrade deps", Codex().fail("Rate limited."), "", "api"),
    Scene("Audit orders", Codex().run("make audit", "", seconds=LONG_SECONDS), "", "api"),
    Scene("Fix footer", Claude().finish("The footer fits."), "", "site"),
    Scene("Check links", Codex().finish("All links resolve."), "", "site"),
    Scene("Alt texts", Claude().finish("Added 14 alt texts."), "", "site"),
)
