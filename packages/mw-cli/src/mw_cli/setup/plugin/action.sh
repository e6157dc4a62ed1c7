# herdr runs this in the plugin's folder, with the server's PATH, which may have none of our programs.
# `bin` is a link to the installation that ran `mw-cli setup --local`.
PATH=$PWD/bin:$PATH:$HOME/.local/bin
if [ -x bin/mw-follow-turn ]; then
    export MW_FOLLOW_TURN="${MW_FOLLOW_TURN:-$PWD/bin/mw-follow-turn}"
fi
case $1 in
    sync) exec mw-reporter sync --socket="$HERDR_SOCKET_PATH" ;;
    open) exec mw-cli open ;;
    open-review) exec "$HERDR_BIN_PATH" plugin pane open --plugin mw-herdr --entrypoint review --focus ;;
    review)
        "$HERDR_BIN_PATH" tab rename "$HERDR_TAB_ID" review >/dev/null
        # The tab goes when this script ends, so it waits for an Enter, even after a Ctrl-C.
        trap : INT
        mw-cli review --all
        # An Enter that was pressed while the work was landing is not that one.
        modes=$(stty -g)
        stty -icanon min 0 time 0 && cat >/dev/null
        stty "$modes"
        printf '\nPress Enter to close this tab. '
        read -r _
        ;;
esac
