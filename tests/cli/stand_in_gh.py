"""Stands in for GitHub's `gh`, away from a terminal, and refuses what that would. It keeps `~/pulls.json`."""

import argparse
import json
import os
import subprocess
import sys
from pathlib import Path

STORE = Path(os.environ["HOME"], "pulls.json")
FIELDS = {"url", "number", "title", "body", "state", "headRefName", "baseRefName"}


def git(*arguments):
    return subprocess.run(["git", *arguments], capture_output=True, text=True).stdout.strip()


parser = argparse.ArgumentParser(allow_abbrev=False)
commands = parser.add_subparsers(required=True).add_parser("pr").add_subparsers(dest="command", required=True)
for name, options in {"list": "head base state json", "create": "head base title body-file"}.items():
    command = commands.add_parser(name, allow_abbrev=False)
    for option in options.split():
        command.add_argument(f"--{option}", required=True)
given = parser.parse_args()

if "NOT_LOGGED_IN" in os.environ:
    print("To get started with GitHub CLI, please run:  gh auth login", file=sys.stderr)
    print("Alternatively, populate the GH_TOKEN environment variable with a token.", file=sys.stderr)
    sys.exit(4)
if not (hub := git("remote", "get-url", "origin")):
    sys.exit("no git remotes found")
pulls = json.loads(STORE.read_text()) if STORE.exists() else []
owner, _, branch = given.head.rpartition(":")
same = [each for each in pulls if (each["headRefName"], each["baseRefName"]) == (branch, given.base)]
if given.command == "list":
    if unknown := set(given.json.split(",")) - FIELDS:
        sys.exit(f'Unknown JSON field: "{unknown.pop()}"')
    print(json.dumps([{field: each[field] for field in given.json.split(",")} for each in same if not owner]))
    sys.exit()

head = git(
    "-C", Path(hub).parent / owner / Path(hub).name, "rev-parse", "-q", "--verify", f"refs/heads/{branch}"
)
base = git("-C", hub, "rev-parse", "-q", "--verify", f"refs/heads/{given.base}")
if same:
    sys.exit(
        f'a pull request for branch "{branch}" into branch "{given.base}" already exists:\n{same[0]["url"]}'
    )
if not given.title.strip() or len(given.title) > 256:
    sys.exit("pull request create failed: GraphQL: Title is blank or too long")
if not (head and base) or git("-C", hub, "merge-base", head, base) == head:
    sys.exit(f"pull request create failed: GraphQL: No commits between {given.base} and {branch}")
body = sys.stdin.read() if given.body_file == "-" else Path(given.body_file).read_text()
url = f"https://hub.example.test/pull/{len(pulls) + 1}"
pull = {"url": url, "title": given.title, "body": body, "headRefName": branch, "baseRefName": given.base}
STORE.write_text(json.dumps([*pulls, pull]))
print(url)
