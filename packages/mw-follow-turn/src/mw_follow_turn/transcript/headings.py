"""Draw what stands above a task and above each of its turns."""

from mw_records import Origin, Task, Turn

from .cleaning import clean, clean_line
from .figures import counted
from .look import Look, paint

REPLY_LINES = 12
REPLY_LINE_ROWS = 8
RULE_COLUMNS = 60

_ORIGINS: dict[str, str] = {
    Origin.REPAIR: " · mw-herdr asks for a repair",
    Origin.FIX: " · mw-herdr asks for a fix",
    Origin.RETRY: " · retried",
    Origin.LIMIT_RESET: " · resumed after the usage limit",
    Origin.PASSING_FAULT: " · retried after a fault of the service",
}


def task_heading(task: Task, turn: Turn, look: Look) -> str:
    about = clean_line(" · ".join(filter(None, [task.name, f"turn {turn.number}", turn.agent])))
    return (
        look.hang("", "", f"{paint(look.bold, clean_line(task.title))}  {paint(look.dim, about)}".lstrip())
        + "\n"
    )


def turn_heading(turn: Turn, reply: str, look: Look, *, full: bool, origin: str) -> str:
    """Draw a rule with the turn's number, and the message that began the turn if there was one."""
    rule = f"── turn {turn.number}{_ORIGINS.get(origin, '')} ".ljust(
        look.width - 1 if look.width else RULE_COLUMNS, "─"
    )
    heading = f"{paint(look.dim, rule)}\n\n"
    if not (reply := clean(reply.replace("\r\n", "\n")).strip()):
        return heading
    if not full and origin == Origin.REPAIR:  # The rest repeats the check's output, which stands just above.
        reply = reply.partition("\n")[0]
    elif not full:
        lines = reply.split("\n")
        more = [f"… {counted(len(lines) - REPLY_LINES, 'more line')}"] if len(lines) > REPLY_LINES else []
        reply = "\n".join([look.clip(line, 2, REPLY_LINE_ROWS) for line in lines[:REPLY_LINES]] + more)
    return heading + look.hang(paint(look.cyan, "> "), "  ", reply, look.bold) + "\n"
