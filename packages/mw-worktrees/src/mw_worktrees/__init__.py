"""Give a task a private repository, save and land its work, and remove it without losing any."""

from .check_folder import CheckFolder as CheckFolder, CheckFolders as CheckFolders
from .checkouts import (
    checkout_root as checkout_root,
    common_folder as common_folder,
    main_checkout as main_checkout,
)
from .errors import (
    CommitRefusedError as CommitRefusedError,
    ConflictError as ConflictError,
    HalfWrittenError as HalfWrittenError,
    InTheWayError as InTheWayError,
    LeftOutError as LeftOutError,
    NoRepositoryError as NoRepositoryError,
    WorktreeError as WorktreeError,
)
from .git import Change as Change, without_git_variables as without_git_variables
from .handle import Worktree as Worktree, project_root as project_root, worktree_in as worktree_in
from .landing import (
    Combination as Combination,
    Landing as Landing,
    landing as landing,
    would_land as would_land,
)
from .making import ensure as ensure, mark_set_up as mark_set_up, setting_up as setting_up
from .project import Project as Project, inspect as inspect, with_tracked_files as with_tracked_files
from .reading import diff_command as diff_command, is_merged as is_merged
from .removing import Removal as Removal, discard as discard, forget as forget, remove as remove
from .saving import save as save
from .trash import Trash as Trash, expired_trash as expired_trash, sweep_trash as sweep_trash
from .updating import (
    Candidate as Candidate,
    add_to_work as add_to_work,
    bring_target_in as bring_target_in,
    candidate as candidate,
    mark_resolved as mark_resolved,
)
from .work import FileChange as FileChange, SavedWork as SavedWork

__version__ = "0.1.0"
