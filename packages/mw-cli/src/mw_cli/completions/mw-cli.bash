_mw_cli() {
    # bash would cut `--task=x` into three words, so the line is split here, at spaces alone.
    local line=${COMP_LINE:0:COMP_POINT} words candidate
    read -ra words <<<"$line"
    [[ $line == *' ' ]] && words+=('')
    COMPREPLY=()
    while IFS= read -r candidate; do
        case $candidate in
        '') ;;
        *=) COMPREPLY+=("$candidate") ;;
        *) COMPREPLY+=("${candidate#*=} ") ;;
        esac
    done < <(mw-cli completion --for -- "${words[@]:1}" 2>/dev/null)
}
complete -o default -o nospace -F _mw_cli mw-cli
