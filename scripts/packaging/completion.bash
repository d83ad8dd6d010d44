# Bash completion for Headroom. It reads the commands, options and scenarios from the program.
# shellcheck shell=bash

_headroom_words() {
    local program=$1 word=$2 before=$3 command=${COMP_WORDS[1]} help
    help=$("$program" "$command" --help 2>/dev/null) || true
    if [ "$COMP_CWORD" = 1 ] && [[ $word == -* ]]; then
        printf '%s\n' --help --version
    elif [ "$COMP_CWORD" = 1 ] || [ "$command" = help ]; then
        "$program" --help | sed -n '/^Commands:/,/^$/ s/^  \([a-z]*\) .*/\1/p'
    elif [[ $word == -* ]]; then
        sed -n 's/^  \(--[a-z-]*\).*/\1/p' <<<"$help"
    elif [ "$before" = --policy ]; then
        printf '%s\n' easy fcfs greedy slurm ray kubernetes
    elif [[ $before == --* && $help == *$'\n'"  $before "[^\ ]* ]]; then
        sed -n "s/^  $before \([a-z]*\(|[a-z]*\)\+\) .*/\1/p" <<<"$help" | tr '|' '\n'
    elif [[ $before != "$command" && $before != --* && ${COMP_WORDS[2]} != -* ]]; then
        return
    elif [[ $help == *"$command SCENARIO"* || $help == *"$command [SCENARIO"* || $command == scenarios ]]; then
        "$program" scenarios | sed -n 's/^\([a-z][a-z-]*\)  .*/\1/p'
        [ "$command" = scenarios ] || compgen -f -- "$word"
    fi
}

_headroom() {
    local word
    COMPREPLY=()
    while read -r word; do
        [[ -z $word || $word != "$2"* ]] || COMPREPLY+=("$word")
    done < <(_headroom_words "${1/#\~/$HOME}" "$2" "$3")
}

complete -o default -o filenames -F _headroom headroom
