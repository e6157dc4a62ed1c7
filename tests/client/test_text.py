import pytest

from mw_herdr_client import scrub
from mw_herdr_client.text import cut, redact_secrets
from tests.support.privacy import PATH, SECRET, assert_private


@pytest.mark.parametrize(
    "text",
    [
        "and/or, 3/4, src/app.py, ./run, ../lib/x and **/*.py",
        "See https://example.test/home/dev?next=/a/b#c.",
        "a / b, f(x)/2, </div>, ~5 minutes, 12/25/2026",
        "The token: expired. The bearer of news took a risk-free task-runner.",
        "是/否 and café/thé 🍵",
        "Fixed e632b7095b0bf32c260fa4c539e9fd7b in key_bindings_configuration",
        "sk-learn-compatible, xai-compatible, key_performance_indicators_2024, hf_hub_download_v2_function",
        "Passed token=None. Invalid token: src/app.py. The --token flag. ssh://git@example.test/a",
        "@/components/Button, </my-tag>, /* c */, 5 $/month, ✅/❌, <dir>/file, ./tmp/x, ../home/y // z",
        "GET /api/users, `/v1/messages`, (/api/users/{id}/posts), '/api/home/:id' and **/api/x**",
        "Ignore **/build/** and src/**/tests/**/*.py",
    ],
)
def test_ordinary_text_is_left_alone(text):
    assert scrub(text) == text


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Edited /Users/dev/a.py.", "Edited [path]."),
        ("in `/opt/x y/z` and (~/b/c), ~dev/d", "in `[path]` and ([path]), [path]"),
        ("cwd:/srv/a PATH=/a:/b -I/usr/include", "cwd:[path] PATH=[path] -I[path]"),
        ("file:///Users/dev/a", "[path]"),
        ("~/Library/Application Support/x is full", "[path] is full"),
        (r"first\n/srv/a", r"first\n[path]"),
        ("文件/Users/dev/a **/home/dev/b**", "文件[path] **[path]**"),
        ("\x1b[31m/srv/a\x1b[0m", "[path]"),
        (f"key {SECRET}, ghp_{'a' * 30} AKIAABCDEFGHIJKLMNOP", "key [token], [token] [token]"),
        ("Authorization: Bearer abc.def", "Authorization: Bearer [token]"),
        ("DB_PASSWORD=hunter2 passwd: a1b2c3d4", "DB_PASSWORD=[token] passwd: [token]"),
        ("bearer a1b2c3d4e5", "bearer [token]"),
        ('API_KEY=abc "password": "hunter2x"', 'API_KEY=[token] "password": "[token]"'),
        ("https://me:pw@example.test/a?token=abc&b=1", "https://[token]@example.test/a?token=[token]&b=1"),
        ("-----BEGIN RSA PRIVATE KEY-----\nMIIB\n-----END RSA PRIVATE KEY----- ok", "[token] ok"),
        ("a\nb\x00c\x9b\x1b]0;title\x07d\u202e", "a bcd"),
        ("sqlite:////srv/a.db unix:///run/b vscode://file/a/b", "sqlite:[path] unix:[path] vscode:[path]"),
        ("http://h/?file=/Users/dev/a //Users/dev", "http://h/?file=[path] [path]"),
        (
            r"http://h/1\n/data/a http://h,/Users/dev _/Users/dev",
            r"http://h/1\n[path] http://h,[path] _[path]",
        ),
        ("done./Users/dev/a **/opt/x** -d @/home/dev/b", "done.[path] **[path]** -d @[path]"),
        (r"\x1b[1m/data/a \u001b[31m/data/b", r"\x1b[1m[path] \u001b[31m[path]"),
        ("a\v/data/a\f/data/b", "a [path] [path]"),
        ("(see /srv/app/(auth)/[id]/page.tsx)", "(see [path])"),
        ("--token a1b2c3d4 api_key = a1b2c3d4", "--token [token] api_key = [token]"),
        (
            'API key: a1b2c3d4 STRIPE_KEY=a Bearer "a1b2"',
            'API key: [token] STRIPE_KEY=[token] Bearer "[token]"',
        ),
        (r'{\"token\":\"abc\"} password="two words"', r'{\"token\":\"[token]\"} password="[token]"'),
        (f"https://{'a1' * 10}@h/a db://u:p@ss@h", "https://[token]@h/a db://[token]@h"),
        ("-----BEGIN PRIVATE KEY-----\nProc-Type: 4\nMIIB", "[token]"),
        ("**/Users/dev/x** and **/data/a.py**, **~/b**", "**[path]** and **[path]**, **[path]**"),
        ("/srv/api/x ~/api/x file:///v1/a /apiary/b /api", "[path] [path] [path] [path] [path]"),
        ("/api/read?file=/data/a /v1/x./Users/dev", "/api/read?file=[path] /v1/x.[path]"),
        ("bad \udcff byte", "bad \ufffd byte"),
    ],
)
def test_what_is_replaced(text, expected):
    assert scrub(text) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (f" Use {SECRET}\n\tin {PATH}\n", f" Use [token]\n\tin {PATH}\n"),
        ("a\n-----BEGIN PRIVATE KEY-----\nMIIB\n-----END PRIVATE KEY-----\nb", "a\n[token]\nb"),
        ('Find the token: "\nit is called "x"', 'Find the token: "\nit is called "x"'),
        ("db://me:pw@host/a\nAPI_KEY=abc\nnext", "db://[token]@host/a\nAPI_KEY=[token]\nnext"),
    ],
)
def test_secrets_alone_can_be_redacted(text, expected):
    assert redact_secrets(text) == expected


def test_a_cut_falls_between_characters():
    assert [cut("a🍵b", size) for size in (1, 4, 5, 9)] == ["a", "a", "a🍵", "a🍵b"]


@pytest.mark.parametrize("leak", [SECRET, PATH, "~/x"])
def test_the_privacy_scan_can_fail(leak):
    with pytest.raises(AssertionError):
        assert_private({"params": {"message": f"see {leak}"}})
