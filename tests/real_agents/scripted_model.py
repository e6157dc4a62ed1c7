"""A model on loopback that gives the answers which a test has lined up for it.

    scene = model.on("Fix the dates", Call("Bash", {"command": "pytest"}), "The dates are fixed.")

A request belongs to the scene whose cue the user said last, and takes that scene's next answer. The script is
kept out of the prompt, so a test can send any prompt and compare it with what arrived in `scene.requests`.
"""

import contextlib
import json
import threading
import time
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple

from tests.real_agents.dialects import dialect_at


class Refusal(NamedTuple):
    status: int
    reason: str


class Dropped(NamedTuple):
    """The connection ends after this text, with the answer still open."""

    text: str


class Held:
    """An answer that is kept back until the test releases it, so that the agent is at work meanwhile."""

    def __init__(self, answer):
        self._answer, self._released = answer, threading.Event()

    def release(self):
        self._released.set()

    def __call__(self, _request):
        self._released.wait()
        return self._answer


class Scene:
    """Each answer is a text, a `Call`, a `Refusal`, or a function that makes one from the request."""

    def __init__(self, cue, answers):
        self.cue, self.requests, self._answers = cue, [], answers

    def answer(self, request):
        """The last answer is repeated, because an agent tries again after a refusal."""
        answer = self._answers[min(len(self.requests), len(self._answers) - 1)]
        self.requests.append(request)
        return answer(request) if callable(answer) else answer


class ScriptedModel:
    def __init__(self):
        self._scenes = []
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Exchange)
        self._server.answer = self._answer
        self.url = f"http://127.0.0.1:{self._server.server_port}"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.05,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()

    def on(self, cue, *answers):
        """Line up `answers` for a prompt that holds `cue`. Of two scenes that fit, the later one plays."""
        self._scenes.insert(0, Scene(cue, answers))
        return self._scenes[0]

    def _answer(self, request):
        if not request.has_tools:
            return "A test"
        for text in reversed(request.user_texts):
            for scene in self._scenes:
                if scene.cue in text:
                    return scene.answer(request)
        return Refusal(HTTPStatus.BAD_REQUEST, "The test has no scene for this prompt")


def structured_result(status, summary, question=None, options=()):
    questions = [{"text": question, "options": list(options)}] if question else []
    return json.dumps({"status": status, "summary": summary, "questions": questions, "files_changed": []})


class _Exchange(BaseHTTPRequestHandler):
    """Any method but POST is refused, so as the agents' proxy this leads nowhere."""

    def handle(self):
        with contextlib.suppress(ConnectionError):  # A cancelled agent hangs up.
            super().handle()

    def do_POST(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        dialect = dialect_at(self.path)
        if not dialect:
            self.send_error(HTTPStatus.NOT_FOUND)
            return
        request = dialect(self.path, json.loads(body))
        match self.server.answer(request):
            case Refusal(status, reason):
                error = {"code": status, "type": "invalid_request_error", "message": reason}
                self._send(status, "application/json", json.dumps({"type": "error", "error": error}))
            case Dropped(text):
                stream = request.stream(text)
                self._send(
                    HTTPStatus.OK,
                    "text/event-stream",
                    stream[: stream.index("event:", stream.index(text))],
                    len(stream),
                )
                time.sleep(1)  # The agent has read the text by then, and so cannot simply start over.
            case answer:
                self._send(HTTPStatus.OK, "text/event-stream", request.stream(answer))

    def log_message(self, *_):
        """The scenes keep the requests, so nothing is printed."""

    def _send(self, status, content_type, text, length=0):
        self.send_response(status)
        self.send_header("Content-Type", content_type)
        if length:
            self.send_header("Content-Length", str(length))
        self.end_headers()
        self.wfile.write(text.encode())
