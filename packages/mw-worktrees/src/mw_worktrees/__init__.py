"""Make a git worktree, save and land its work, and remove it without losing any."""

from .byproducts import not_work as not_work
from .checkouts import checkout_root as checkout_root, main_checkout as main_checkout
from .errors import (
    CheckFailedError as CheckFailedError,
    CommitRefusedError as CommitRefusedError,
    ConflictError as ConflictError,
    HalfWrittenError as HalfWrittenError,
    InTheWayError as InTheWayError,
    LeftOutError as LeftOutError,
    NoRepositoryError as NoRepositoryError,
    WorktreeError as WorktreeError,
)
from .git import without_git_variables as without_git_variables
from .landing import (
    Landing as Landing,
    land as land,
    mark_checked as mark_checked,
    mark_resolved as mark_resolved,
    merge_target_in as merge_target_in,
    would_land as would_land,
)
from .making import ensure as ensure, is_set_up as is_set_up, mark_set_up as mark_set_up
from .project import Project as Project, inspect as inspect
from .removing import Removal as Removal, remove as remove
from .saving import save as save
from .site import Worktree as Worktree
from .work import FileChange as FileChange, Work as Work, diff_command as diff_command, is_merged as is_merged

__version__ = "0.1.0"
