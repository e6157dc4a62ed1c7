# herdr runs this in the plugin's folder, with the server's PATH, which may have none of our programs.
# `bin` is a link to the installation that ran `mw-cli setup --local`.
PATH=$PWD/bin:$PATH:$HOME/.local/bin
if [ -x bin/mw-follow-turn ]; then
    export MW_FOLLOW_TURN="${MW_FOLLOW_TURN:-$PWD/bin/mw-follow-turn}"
fi
case $1 in
    sync) exec mw-reporter sync --socket="$HERDR_SOCKET_PATH" ;;
    open) exec mw-cli open ;;
esac
