"""Our own recordings of the real agents, in `tests/data/streams`."""

from pathlib import Path

DATA = Path(__file__).parents[1] / "data"

# Each run has an exit code, which is negative for a signal, and the outcome that follows.
_ALL = {
    "done": (0, "done"),
    "needs_input": (0, "needs_input"),
    "denied_edit": (0, "blocked"),
    "api_error": (1, "failed"),
    "gone": (1, "failed"),
}
_ASKS, _PLAN = {"asks": (0, "needs_input")}, {"plan": (0, "needs_input")}
_DENIED, _FORBIDDEN = {"denied": (0, "blocked")}, {"forbidden": (0, "blocked")}
_BAD_FLAG, _JSON = {"bad_flag": (1, "failed")}, {"json": (0, "done")}
_RUNS = {
    "claude": _ALL | _ASKS | _PLAN | _DENIED | _FORBIDDEN | _BAD_FLAG | _JSON | {"sigint": (0, "cancelled")},
    "codex": _ALL | _ASKS | {"bad_flag": (2, "failed"), "sigint": (1, "failed")},
    # Gemini approves its own plan when it is headless.
    "gemini": (_ALL | _ASKS | _DENIED | _BAD_FLAG | {"plan": (0, "done"), "sigint": (130, "failed")})
    | {"api_error": (145, "failed"), "gone": (42, "failed")},
    "opencode": _ALL | _ASKS | _PLAN | _DENIED | _FORBIDDEN | _BAD_FLAG,
    "pi": _ALL | _BAD_FLAG | {"api_error": (0, "failed")},
    "qwen": _ALL | _ASKS | _PLAN | _DENIED | _FORBIDDEN | _JSON | {"sigint": (-2, "cancelled")},
}
# Codex and Qwen print nothing of a hook that refuses the prompt, and Gemini nothing of one that stops it.
_RUNS["claude"] |= {"hook_refuses": (0, "blocked"), "hook_stops_prompt": (0, "blocked")}
_RUNS["codex"] |= {"hook_refuses": (0, "unknown")}
_RUNS["gemini"] |= {"hook_refuses": (0, "blocked"), "hook_stops": (0, "blocked")}
_RUNS["gemini"] |= {"hook_stops_prompt": (0, "unknown")}
_RUNS["qwen"] |= {"hook_refuses": (0, "unknown")}
RECORDED_AGENTS = list(_RUNS)
RECORDINGS = {f"{agent}/{name}": ending for agent, runs in _RUNS.items() for name, ending in runs.items()}


def recording(name, log="stdout.log"):
    folder = DATA / "streams" / name
    assert folder.is_dir()
    return (folder / log).read_bytes() if (folder / log).exists() else b""


def replay_command(name):
    code = RECORDINGS[name][0]
    ending = f"exit {code}" if code >= 0 else f"kill {code} $$"
    logs = 'cat "$0/stdout.log" 2>/dev/null; cat "$0/stderr.log" >&2 2>/dev/null'
    return ["sh", "-c", f"{logs}; {ending}", str(DATA / "streams" / name)]
