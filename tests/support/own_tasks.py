"""Fill a root with finished tasks of our own, faster than running them would."""

import os
import shutil
from pathlib import Path

from mw_follow_turn.store import NewTask, TurnRecorder
from mw_follow_turn.turn import Details, Private, TurnEnd


def store_tasks(root, count, folder="/nowhere/shop"):
    """One is stored for real, and the others are copies of it under new ids."""
    place = TurnRecorder.new_place(str(root), folder)
    recorder = TurnRecorder(place, place.project_id, "command")
    recorder.begin_task(NewTask("A finished task", Details(folder_name="shop"), Private(folder)))
    recorder.record_end(TurnEnd("done", "command", "It is finished."), 0)
    recorder.release()
    originals = [Path(place.folder), Path(recorder.folder)]
    contents = {path: path.read_text() for original in originals for path in original.iterdir()}
    for original in originals:
        shutil.rmtree(original)
    for _ in range(count):
        task_id, job_id = os.urandom(16).hex(), os.urandom(16).hex()
        for path, text in contents.items():
            copy, content = (
                each.replace(place.task_id, task_id).replace(recorder.ids.job_id, job_id)
                for each in (str(path), text)
            )
            Path(copy).parent.mkdir(exist_ok=True)
            Path(copy).write_text(content)
