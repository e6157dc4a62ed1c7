"""Give a task a private repository, save and land its work, and remove it without losing any."""

from .check_folder import CheckFolder as CheckFolder, CheckFolders as CheckFolders
from .checkouts import (
    checkout_root as checkout_root,
    common_folder as common_folder,
    main_checkout as main_checkout,
)
from .committed import CommittedFiles as CommittedFiles, uncommitted_paths as uncommitted_paths
from .committing import Committer as Committer, Draft as Draft
from .errors import (
    CommitRefusedError as CommitRefusedError,
    ConflictError as ConflictError,
    HalfWrittenError as HalfWrittenError,
    InTheWayError as InTheWayError,
    LeftOutError as LeftOutError,
    NoRepositoryError as NoRepositoryError,
    RemoteError as RemoteError,
    WorktreeError as WorktreeError,
)
from .git import Change as Change, without_git_variables as without_git_variables
from .handle import Worktree as Worktree, project_root as project_root, worktree_in as worktree_in
from .landing import landing as landing, way_to_target as way_to_target
from .making import aim as aim, ensure as ensure, mark_set_up as mark_set_up, setting_up as setting_up
from .offers import Offer as Offer, offer_of as offer_of, reversal_of as reversal_of
from .patch import Patch as Patch
from .project import Project as Project, inspect as inspect, with_tracked_files as with_tracked_files
from .pushing import (
    Destination as Destination,
    destination_of as destination_of,
    fetch as fetch,
    remote_url as remote_url,
    send as send,
)
from .reading import (
    diff_command as diff_command,
    is_merged as is_merged,
    target_name as target_name,
    was_taken_off_the_target as was_taken_off_the_target,
)
from .removing import Removal as Removal, discard as discard, forget as forget, remove as remove
from .saving import save as save
from .target import Way as Way
from .trash import Trash as Trash, expired_trash as expired_trash, sweep_trash as sweep_trash
from .updating import (
    Candidate as Candidate,
    add_to_work as add_to_work,
    bring_target_in as bring_target_in,
    candidate as candidate,
    first_base as first_base,
    mark_resolved as mark_resolved,
)
from .work import FileChange as FileChange, SavedWork as SavedWork

__version__ = "0.1.0"
