_mw_cli() {
    local -a candidates
    candidates=(${(f)"$(mw-cli completion --for -- "${(@)words[2,CURRENT]}" 2>/dev/null)"})
    if (( ! $#candidates )); then
        _files
        return
    fi
    compadd -S '' -- ${(M)candidates:#*=}
    compadd -- ${candidates:#*=}
}
(( $+functions[compdef] )) || { autoload -Uz compinit && compinit -i; }
compdef _mw_cli mw-cli
