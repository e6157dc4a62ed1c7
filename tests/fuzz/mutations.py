"""Seeded damage to text, to JSON values and to bytes."""

import copy

FRAGMENTS = [
    *(
        "\x1b",
        "\x1b[",
        "\x1b]0;",
        "\x1b]52;c;",
        "\x1bP",
        "\x1b\\",
        "[2J",
        "\x07",
        "\x9b",
        "\r",
        "\n",
        "\t",
        "\x00",
    ),
    *(
        "\u2028",
        "\u202e",
        "🍵",
        "茶",
        "e\u0301",
        " ",
        "a",
        "1",
        "Z",
        "-",
        "_",
        ".",
        ":",
        "=",
        "@",
        "\\",
        "\\n",
    ),
    *("/", "//", "~", "/Users/", "://", "file://", '"', "'", "`", "(", "]", "<", ">", "[path]", "[token]"),
    *("sk-", "abcdefgh12345678", "AKIA", "eyJ", "Bearer ", "token", "token=", "-----BEGIN PRIVATE KEY-----"),
    *(
        "```",
        "```json\n",
        "**",
        "# ",
        "{",
        "}",
        '{"status": "done", "summary": "',
        "bash -lc ",
        "Exit code 1\n",
    ),
]


def text(rng, longest=12):
    return "".join(rng.choices(FRAGMENTS, k=rng.randint(0, longest)))


def value(rng):
    simple = [None, True, 0, -1, 2**63, 1e308, "", text(rng), text(rng, 60), [], {}]
    return rng.choice([*simple, [rng.choice(simple)], {text(rng, 2): rng.choice(simple)}])


def mutated(rng, original):
    """A copy with one member removed, or replaced by anything."""
    result = copy.deepcopy(original)
    container, key = rng.choice(list(_members(result)))
    if rng.random() < 0.2:
        del container[key]
    else:
        container[key] = value(rng)
    return result


def damaged(rng, data):
    at = rng.randrange(len(data))
    return (
        data[:at]
        + rng.choice([b"", b"\xff", b"\\ud83d", b"\n", b"\x1b", b'"'])
        + data[at + rng.randint(0, 9) :]
    )


def _members(container):
    for key in container if isinstance(container, dict) else range(len(container)):
        yield container, key
        if isinstance(container[key], dict | list):
            yield from _members(container[key])
