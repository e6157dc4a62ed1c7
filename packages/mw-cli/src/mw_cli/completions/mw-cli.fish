function __mw_cli_candidates
    set -l before (commandline -opc)
    set -l current (commandline -ct)
    set -e before[1]
    mw-cli completion --for -- $before "$current" 2>/dev/null
end
complete -c mw-cli -n 'not contains -- -- (commandline -opc)' -f -a '(__mw_cli_candidates)'
