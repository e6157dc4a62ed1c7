"""What a check has said of a tree. It is kept beside the check folders, and goes when they do."""

import contextlib
import hashlib
import os
import time
from enum import StrEnum
from pathlib import Path
from typing import NamedTuple

from mw_records.files import make_folder, replace_file

# A base that fails may do so for a passing reason, such as a service that is down.
FAILURE_SECONDS = 600


class Result(StrEnum):
    PASSED = "passed"
    FLAKY = "flaky"
    """It passed at the second try."""
    FAILED = "failed"


class Results(NamedTuple):
    folder: str
    recipe: tuple[str, ...]
    """All that a result depends on beside the tree, such as the setup and the check."""

    def of(self, tree: str) -> Result | None:
        with contextlib.suppress(OSError, ValueError):
            result, age = Result(self._file(tree).read_text()), time.time() - self._file(tree).stat().st_mtime
            return None if result is Result.FAILED and age > FAILURE_SECONDS else result
        return None

    def note(self, tree: str, result: Result | None) -> None:
        """It cancels the earlier one, even if the disk is too full for this one."""
        with contextlib.suppress(OSError):
            self._file(tree).unlink(missing_ok=True)
            if result:
                make_folder(self.folder)
                replace_file(str(self._file(tree)), result.encode(), durable=False)

    def _file(self, tree: str) -> Path:
        return Path(self.folder, hashlib.sha256(os.fsencode("\0".join([tree, *self.recipe]))).hexdigest())
