"""Stands in for `claude`. It notes how it was called, and the first word of its prompt says what to do."""

import json
import os
import subprocess
import sys
import time
from pathlib import Path

HOME = Path(os.environ["HOME"])


def emit(**event):
    print(json.dumps(event | {"session_id": session}), flush=True)


def hold():
    while not (HOME / "go").exists() and HOME.exists():
        time.sleep(0.03)


arguments = sys.argv[1:]
is_headless = "-p" in arguments
prompt = sys.stdin.buffer.read().decode(errors="surrogateescape") if is_headless else ""
session = arguments[arguments.index("--resume") + 1] if "--resume" in arguments else f"s{os.getpid()}"
call = {
    "arguments": arguments,
    "prompt": prompt,
    "folder": os.getcwd(),
    "env": dict(os.environ),
    "pid": os.getpid(),
}
with (HOME / "calls.jsonl").open("a") as calls:
    calls.write(json.dumps(call) + "\n")
if not is_headless:
    print("the agent's own screen")
    sys.exit(int(input()))
word = prompt.split()[0] if prompt.split() else ""
if word == "forgotten":
    sys.exit(f"No conversation found with session ID: {session}")
if word == "elsewhere":
    session = "another-session"
emit(type="system", subtype="init", cwd=os.getcwd(), claude_code_version="2.0.0")
answer, denials = f"I read {len(prompt)} characters.\n\nThat is all.", []
if word == "spawn":
    # Both tools have a session of their own and ignore SIGTERM, and the second has also lost its parent.
    tool = f"trap '' TERM; echo $$ >>~/tools; exec {sys.executable} -c 'import time; time.sleep(600)'"
    subprocess.Popen(["sh", "-c", tool], start_new_session=True)
    subprocess.run(["sh", "-c", 'sh -c "$0" &', tool], start_new_session=True)
if word in ("hold", "spawn"):
    hold()
elif word == "do":
    if subprocess.run(["sh", "-c", prompt.removeprefix("do ")], stdout=sys.stderr).returncode:
        sys.exit("Error: it could not be done.")
    answer = "It is done."
elif word == "The" and (HOME / "mend").exists():  # This is how a message that asks for a repair begins.
    subprocess.run(["sh", HOME / "mend"], stdout=sys.stderr)
elif word == "limit" and time.time() < (resets_at := int((HOME / "resets").read_text())):
    emit(type="rate_limit_event", rate_limit_info={"status": "rejected", "resetsAt": resets_at})
    emit(type="result", subtype="success", is_error=True, result="You have reached your limit.")
    sys.exit(1)
elif word == "fail":
    sys.exit("Error: the key was refused.")
elif word == "ask":
    question = {
        "text": "Which file?",
        "options": prompt.split()[1:] or ["/srv/data/a.csv", "/srv/data/b.csv"],
    }
    answer = json.dumps({"status": "needs_input", "summary": "One choice.", "questions": [question]})
elif word == "deny":
    use = {"type": "tool_use", "id": "t", "name": "Edit", "input": {"file_path": os.path.abspath("a.py")}}
    emit(type="assistant", message={"content": [use]})
    refusal = {"type": "tool_result", "tool_use_id": "t", "content": "No.", "is_error": True}
    emit(type="user", message={"content": [refusal]})
    denials = [{"tool_name": "Edit", "tool_use_id": "t", "tool_input": use["input"]}]
emit(type="assistant", message={"content": [{"type": "text", "text": answer}]})
cost = 0.25 * len((HOME / "calls.jsonl").read_text().splitlines())  # It counts from the session's start.
usage = {"input_tokens": 100, "output_tokens": 7}
emit(
    type="result",
    subtype="success",
    result=answer,
    total_cost_usd=cost,
    usage=usage,
    permission_denials=denials,
)
