"""The shapes of command and path for which a rule allows that call and no other. All others get no rule."""

import os
import re
import shlex

_QUOTED = r"""'[^']*+' | "(?>(?:[^"\\]|\\.)*)" | \\."""
# One command of a list or a pipeline. The `&` of `2>&1` does not end it.
_SIMPLE_COMMAND = rf"(?sx) (?> (?: {_QUOTED} | \$\([^()]*+\) | [<>]& | &> | [^;&|\n] )+ )"
_LONGEST_COMMAND = 4000
_LONGEST_SCRIPT = 100_000
# cat <<'EOF' >file … EOF, as agents write a file or give a commit's message.
_HERE_DOCUMENT = r"""(?sx) <<-? [ ]? ['"]? (\w+) ['"]? (?P<rest> [^\n]* ) .*? (?: \n [ \t]* \1 \b | \Z )"""

# The shell expands nothing in such a word. A `*` is left out even in quotes, as it is a wildcard in a rule.
_WORD = r"""(?> (?: [\w@%+=:,./~^-] | '[^'*\\]*+' | "[^"*\\$`]*+" )+ )"""
_SILENCER = r"(?: 2>&1 | [12]?>[ ]?/dev/null )"
_COMMAND = rf"{_WORD} (?> (?: [ ]+ (?: {_SILENCER} | {_WORD} ) )* )"
_PLAIN_LINE = rf"""(?x)
    (?P<commands> {_COMMAND} (?> (?: [ ]* (?:&&|\|\||;) [ ]* {_COMMAND} )* ) )    # cd web && npm test 2>&1
    (?> (?: [ ]* \| [ ]* (?:head|tail|grep|wc) (?: [ ]+ {_WORD} )* )* )           # | tail -20
"""
# An agent may pipe anything into a command that it is allowed, so none may take its orders from stdin.
_TAKES_ORDERS = r"""(?x)
      xargs | parallel | eval | su | ssh | at | batch | ed | ex | vim? | gdb | lldb | patch | apply | am
    | psql | mysql | mariadb | sqlite3? | duckdb | mongosh | redis-cli
    | mongo | \w+-client | irb | iex | ghci | ipython3? | repl | tinker | console | [\w-]*shell
    | nvim | dc | script | crontab | s?ftp | unshare | nsenter | chroot | --login | rails[ ](?:c|db)
"""
_NAMES_STDIN = r"(?x) (?:.*= | -\w+)? - | .*/(?:dev|proc)/(?!null$).* | --stdin.* | --interactive | --pdb"
# One of these is safe only if its program follows at once, as in `sh setup.sh` or `python -m pytest`.
_INTERPRETER = r"""(?x)
      (?:ba|da|z|k|c|tc|a|fi|pw)?sh | (?:python|pypy|perl|ruby|php|lua)[\d.]*
    | node(?:js)? | deno | tsx | ts-node | R | Rscript | julia | tclsh | osascript | swift | source
"""
_ITS_PROGRAM = r"""(?x)
    (?: (?!-) \S*[./]\S+ | -m [ ] (?!code\b|pdb\b|asyncio\b|IPython\b) \S+ | (?:--)?test | build | task )
    (?: [ ] | $ )
"""
# These start a shell of their own when given one of those flags, as in `sudo -s` and `docker run -it`.
_LAUNCHER, _SHELL_FLAG = "sudo|doas|env|docker|podman|kubectl", "-[a-z]?[isS][a-z]?"
_PLAIN_PATH = r"(?:/[\w .,@+=()\[\]-]+)+(?<! )"


def simple_commands(command: str) -> list[str]:
    """The commands of a list or a pipeline. A script, or a command with a here-document, gives none."""
    if len(command) > _LONGEST_COMMAND or "<<" in re.sub(_QUOTED, "", command, flags=re.VERBOSE):
        return []
    return [part.strip() for part in re.findall(_SIMPLE_COMMAND, command) if part.strip()]


def without_here_documents(command: str) -> str:
    return re.sub(_HERE_DOCUMENT, r"\g<rest>", command[:_LONGEST_SCRIPT])


def exact_command(line: str) -> str:
    """What an exact rule has to name, or nothing. The filters at the end of a line need no rule."""
    plain = re.fullmatch(_PLAIN_LINE, line.strip())
    commands = simple_commands(plain["commands"]) if plain else []
    if not (plain and commands) or any(_obeys_stdin(shlex.split(command)) for command in commands):
        return ""
    return plain["commands"]


def exact_path(path: str) -> str:
    """One file as Claude's and Qwen's rules name it, or nothing. A folder's rule would cover all within."""
    if not re.fullmatch(_PLAIN_PATH, path) or os.path.realpath(path) != path or os.path.isdir(path):
        return ""
    return "/" + re.sub(r"[][()]", r"\\\g<0>", path)  # In a rule, `//` is the root.


def _obeys_stdin(words: list[str]) -> bool:
    """Any word may be the program, as in `uv run python` or `timeout 9 sh`."""
    for at, word in enumerate(words):
        name, rest = os.path.basename(word), words[at + 1 :]
        if (
            any(re.fullmatch(_TAKES_ORDERS, each) for each in (name, " ".join([name, *rest[:1]])))
            or re.fullmatch(_NAMES_STDIN, word)
            or (re.fullmatch(_INTERPRETER, name) and not re.match(_ITS_PROGRAM, " ".join(rest)))
            or (re.fullmatch(_LAUNCHER, name) and any(re.fullmatch(_SHELL_FLAG, each) for each in rest))
        ):
            return True
    return False
