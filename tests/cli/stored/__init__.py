"""What earlier releases stored. None of it may ever be edited."""

import json
import subprocess
from pathlib import Path

from mw_records import now_millis
from mw_worktrees.upgrade import fingerprint

STORED = Path(__file__).parent
FIRST_HOME = "/tmp/operator"


def unpack_format_2(machine):
    """Release c626911 stored this home folder, through `make-format-2.sh`.

    It is made to look as if it had always been here, and as if its tasks had just ended.
    """
    subprocess.run(["tar", "-xzf", STORED / "format-2.tar.gz", "-C", machine.home], check=True)
    machine.settings((machine.home / ".config/mw-herdr/config.toml").read_text())
    root = machine.home / ".local/share/mw-herdr"
    machine.own_root, machine.env["MW_ROOT"] = root, str(root)
    for path in machine.home.rglob("*"):
        if path.name in ("private.json", "gitdir", ".git") and path.is_file():
            path.write_text(path.read_text().replace(FIRST_HOME, str(machine.home)))
    for path in root.glob("tasks/*/*/status.json"):
        path.write_text(json.dumps(json.loads(path.read_text()) | {"updated_at_millis": now_millis()}))
    # The ledger knows the file that setup left by its inode, which no archive keeps.
    (left,) = root.glob("worktrees/*/built.txt")
    for path in machine.folder.glob(".git/mw-worktrees/by-key/*/ledger.json"):
        ledger = json.loads(path.read_text())
        if "built.txt" in ledger["byproducts"]:
            ledger["byproducts"]["built.txt"][0] = fingerprint(left.parent, left.name)
            path.write_text(json.dumps(ledger))
