"""Write the records of tasks of our own, as `mw-cli` would, but without running anything."""

import os
import shutil
from pathlib import Path

from mw_records import Labels, Private, Question, TurnEnd
from mw_records.store import FollowUp, NewTask, TurnRecorder, attached, deleting


def store_tasks(root, count, folder="/nowhere/shop"):
    """One is stored for real, and the others are copies of it under new ids."""
    place = TurnRecorder.new_place(str(root), folder)
    recorder = TurnRecorder(place, place.project_id, "command")
    recorder.begin_task(NewTask("A finished task", Labels(folder_name="shop"), Private(folder)))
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


class OwnTask:
    """It is made with its first turn running, and with this process as its supervisor."""

    def __init__(self, root, title="Fix the parser", *, folder="/work/shop", name="", group="", **private):
        self.place, self.title = TurnRecorder.new_place(str(root), folder), title
        self.id, self.id12 = self.place.task_id, self.place.task_id[:12]
        self._recorder = TurnRecorder(self.place, self.place.project_id, "codex")
        labels = Labels(name, group, folder.rpartition("/")[2])
        self._recorder.begin_task(NewTask(title, labels, Private(folder, **private)))
        self.state = "running"

    @property
    def ids(self):
        return self._recorder.ids

    @property
    def label(self):
        return f"task {self.id12} · turn {self._recorder.number}"

    def begin(self, title=""):
        self._recorder = TurnRecorder(self.place, self.place.project_id, "codex")
        self._recorder.begin_follow_up(lambda _: None, FollowUp(title))
        self.state = "running"
        return self

    def log(self, data):
        with open(f"{self._recorder.folder}/stdout.log", "ab") as log:
            log.write(data.encode() if isinstance(data, str) else data)
        return self

    def end(self, kind="done", *, question="", **texts):
        questions = (Question(question, []),) if question else ()
        self._recorder.record_end(TurnEnd(kind, "codex", questions=questions, **texts), 0)
        self._recorder.release()
        self.state = kind
        return self

    def crash(self):
        self._recorder.release()
        self.state = "lost"

    def attached(self, where):
        return attached(self.place, where, lambda _: None)

    def delete(self):
        self._recorder.release()
        with deleting(self.place):
            return self
