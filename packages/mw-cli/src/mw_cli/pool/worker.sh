# The worker's side of `mw-cli workers`, `doctor`, `pick` and `setup`, in POSIX sh.
# It arrives on stdin, followed by calls to these functions, so no program here may read stdin.

umask 077
bin=$HOME/.local/bin
installs=$HOME/.local/share/mw-herdr-install
programs='mw-cli mw-facts mw-follow-turn mw-herdr-client mw-notify mw-reporter'

# sshd's PATH has neither Homebrew nor anything that an installer added to a login file.
PATH=$bin:$PATH:$HOME/.cargo/bin:$HOME/.pyenv/shims:/opt/homebrew/bin:/usr/local/bin:/opt/local/bin
PATH=$PATH:/Library/Frameworks/Python.framework/Versions/Current/bin
export PATH

label=mw-herdr.watch
unit=mw-herdr-watch.service
case $(uname -s) in
Darwin) service=$HOME/Library/LaunchAgents/$label.plist ;;
*) service=${XDG_CONFIG_HOME:-$HOME/.config}/systemd/user/$unit ;;
esac

reply() {
    printf '\nmw-herdr-reply %s %s\n' "$1" "$2"
}

has() {
    command -v "$1" >/dev/null 2>&1
}

last_line() {
    grep . | tail -n 1
}

# cause_in TEXT: launchctl and systemctl name the cause first, and end with advice such as to run as root.
cause_in() {
    printf '%s\n' "$1" | grep -i -m 1 -E 'fail|could not' || printf '%s\n' "$1" | grep -m 1 .
}

# installers_cause_in TEXT: an installer names the cause last, but for its hints and notices.
installers_cause_in() {
    printf '%s\n' "$1" | grep -v -i -E '^ *(hint:|help:|note:|\[notice\])' | last_line
}

# is_running TEXT succeeds if any process has that text in its command line.
is_running() {
    case $(ps -A -ww -o args=) in *"$1"*) return 0 ;; esac
    return 1
}

# tell_facts [refresh] replies with the state of the watcher and of herdr.
tell_facts() {
    if [ -f "$service" ]; then
        if is_running "$bin/mw-reporter watch"; then reply watcher running; else reply watcher stopped; fi
    fi
    if grep -q -s 'watch --notify' "$service" || is_running "$bin/mw-reporter watch --notify"; then
        reply notifies yes
    fi
    if has mw-facts; then
        reply fact "$(mw-facts "$@" --json </dev/null 2>&1 | last_line)"
    else
        reply missing mw-facts
    fi
}

# Each install is a new folder, so the one in use is not touched until this one has proved to work.
begin_install() {
    if mkdir -p "$installs" "$bin" && new=$(mktemp -d "$installs/XXXXXXXX"); then return; fi
    reply error 'cannot write to ~/.local'
    exit 1
}

# receive_wheel NAME saves the wheel that comes in base64 on stdin.
receive_wheel() {
    source=$new/$1
    base64 --decode >"$source"
}

find_python() {
    for python in python3 python3.11 python3.12 python3.13 python3.14 python3.15; do
        if "$python" -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null; then return; fi
    done
    python=
}

install_with_uv() {
    uv venv --quiet --no-project --python '>=3.11' "$new/env" &&
        uv pip install --quiet --compile-bytecode --python "$new/env/bin/python" "$source"
}

install_with_pipx() {
    PIPX_HOME=$new/env PIPX_BIN_DIR=$new/env/bin PIPX_MAN_DIR=$new/env/man \
        pipx install ${python:+--python "$python"} "$source"
}

install_with_python() {
    "$python" -m venv "$new/env" &&
        "$new/env/bin/python" -m pip install --quiet --disable-pip-version-check "$source"
}

all_programs_run() {
    for program in $programs; do
        said=$("$new/env/bin/$program" --version 2>&1) && continue
        printf '%s does not run: %s\n' "$program" "$(printf '%s\n' "$said" | last_line)"
        return 1
    done
}

# This installs $source with the first tool that succeeds.
install_programs() {
    find_python
    failure=
    for tool in uv pipx python; do
        case $tool in
        python) [ -n "$python" ] || continue ;;
        *) has "$tool" || continue ;;
        esac
        if log=$("install_with_$tool" 2>&1 && all_programs_run 2>&1); then
            switch_to_new
            return
        fi
        failure="$tool could not install it: $(installers_cause_in "$log")"
        rm -rf "$new/env"
    done
    rm -rf "$new"
    rmdir "$installs" 2>/dev/null
    if [ -x "$bin/mw-cli" ]; then reply kept yes; fi
    reply error "${failure:-no uv, pipx or Python 3.11 or later on the worker; install one, as with: brew install uv}"
    return 1
}

switch_to_new() {
    previous=$(readlink "$bin/mw-cli")
    for program in $programs; do
        # The link is replaced by a rename, so that a helper that calls just now never finds it missing.
        if ! { ln -sf "$new/env/bin/$program" "$bin/.$program" && mv -f "$bin/.$program" "$bin/$program"; }; then
            reply error 'cannot write to ~/.local/bin'
            return 1
        fi
    done
    # The previous installation stays, because a program may be starting from it at this moment.
    # An older one stays for as long as a follower runs from it.
    for folder in "$installs"/*; do
        if [ "$folder" = "$new" ] || [ "$folder/env/bin/mw-cli" = "$previous" ]; then continue; fi
        # A framework Python on macOS shows its own path in ps, so its follower could be from any of them.
        is_running "$folder/" || is_running "/Python $bin/mw-follow-turn" || rm -rf "$folder"
    done
    reply installed "$tool"
}

# write_service PLIST UNIT writes whichever of the two this system uses.
write_service() {
    mkdir -p "${service%/*}"
    case $service in
    *.plist) printf '%s' "$1" ;;
    *) printf '%s' "$2" ;;
    esac >"$service" && return
    reply error "cannot write the watcher's service file"
    return 1
}

# This also follows an upgrade, so that a watcher runs the new version.
restart_service() {
    [ -f "$service" ] || return 0
    case $service in
    *.plist) problem=$(restart_launchd_agent 2>&1) ;;
    *) problem=$(restart_systemd_unit 2>&1) ;;
    esac || reply unstarted "$(cause_in "$problem")"
}

restart_launchd_agent() {
    launchctl bootout "gui/$(id -u)/$label" >/dev/null 2>&1
    # bootout returns before the job has gone, and until it has, bootstrap fails.
    for pause in 1 1 2 3; do
        if launchctl bootstrap "gui/$(id -u)" "$service" >/dev/null 2>&1; then return; fi
        sleep "$pause"
    done
    launchctl bootstrap "gui/$(id -u)" "$service"
}

restart_systemd_unit() {
    systemctl --user enable "$unit" && systemctl --user daemon-reload && systemctl --user restart "$unit"
}

remove_all() {
    if [ -f "$service" ]; then
        case $service in
        *.plist) launchctl bootout "gui/$(id -u)/$label" ;;
        *) systemctl --user stop "$unit"; systemctl --user disable "$unit" ;;
        esac >/dev/null 2>&1
        rm -f "$service" "${service%/*}/default.target.wants/$unit"
    fi
    for program in $programs; do
        # A program that the operator installed in some other way is theirs to remove.
        case $(readlink "$bin/$program") in "$installs"/*) rm -f "$bin/$program" ;; esac
    done
    rm -rf "$installs" || reply error 'cannot remove ~/.local/share/mw-herdr-install'
}
