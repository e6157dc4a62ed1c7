"""One module for each command of `mw-cli`, with its usage text and the `act` that carries it out."""

NAMES = (
    *("start", "run", "wait", "result", "reply", "cancel", "attach", "list", "status", "logs", "close"),
    *("review", "diff", "check", "merge", "push", "undo", "retry", "open", "path"),
    *("init", "demo", "doctor", "setup", "skill", "completion", "workers", "pick", "watch"),
)
