#!/bin/bash
# Has an installed release store one task of each kind, and packs its home folder.
# Usage: make-format-2.sh PATH-OF-MW-CLI ARCHIVE
set -euo pipefail
mw_cli=$1 archive=$(realpath "$2") home=/tmp/operator
mkdir "$home"
trap 'rm -r "$home"' EXIT
mkdir -p "$home"/{bin,shop,.config/mw-herdr}
cd "$home/shop"

as_operator() { env -i HOME="$home" PATH="$home/bin:/usr/bin:/bin" LANG=C.UTF-8 MW_HERDR_REPORT=0 "$@"; }
mw() { as_operator "$mw_cli" "$@" </dev/null; }
finish() { mw wait "$1" || true; }
job() { mw start claude "$2" --name="$1" --title="Job $1" --worktree "${@:3}" && finish "$1"; }

cat >"$home/bin/claude" <<'AGENT'
#!/bin/sh
IFS= read -r prompt
say="It is done."
echo '{"type": "system", "subtype": "init", "session_id": "s"}'
eval "$prompt" >&2 || exit 1
echo '{"type": "result", "subtype": "success", "result": "'"$say"'", "session_id": "s"}'
AGENT
chmod +x "$home/bin/claude"
printf '[user]\nname = Operator\nemail = operator@example.test\n' >"$home/.gitconfig"
echo one >a.txt
as_operator sh -c 'git init -q -b main --template= && git add a.txt && git commit -q -m First'

job merged 'echo merged >merged.txt' && mw merge merged
job failed-merged 'echo half >half.txt; false' && mw merge failed-merged
job reopened 'echo reopened >reopened.txt' && mw merge reopened
mw reply reopened "say='Which zone should I use?'" && finish reopened
job withdrawn 'echo withdrawn >withdrawn.txt' && mw merge withdrawn
echo 'max_running = 1' >"$home/.config/mw-herdr/config.toml"
mw start claude 'sleep 60' --name=busy && mw reply withdrawn true && mw cancel withdrawn busy && mw close busy
job unmerged 'echo unmerged >unmerged.txt' --check='test -e unmerged.txt'
job lower 'echo lower >lower.txt'
job upper 'cat lower.txt >upper.txt' --after=lower
job unchanged true
printf '[projects."~/shop"]\nsetup = "echo built >built.txt"\n' >"$home/.config/mw-herdr/config.toml"
job set-up 'echo set-up >set-up.txt'

sleep 2 # The last supervisor is still storing the reporter's answer.
tar -czf "$archive" -C "$home" --owner=0 --group=0 --numeric-owner --exclude=./bin .
