#!/bin/bash
# The docs are true: their `headroom` commands run, their scenarios load, their links lead
# somewhere, and what the README shows is what the program prints.
set -euo pipefail
PATH=$(dirname "$1"):$PATH
root=$PWD
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

# blocks LANGUAGE PAGE: writes each fenced block to block-N.LANGUAGE.
blocks() {
    rm -f block-*."$1"
    awk -v language="$1" '/^```/ { inside = $0 == "```" language; count += inside; next }
                          inside { print > sprintf("block-%02d.%s", count, language) }' "$2"
}

ran=0
for page in "$root"/README.md "$root"/docs/*.md; do
    for language in sh yaml csv; do
        blocks $language "$page"
    done
    for block in block-*; do
        case $block in
        *.sh) grep -q '^headroom' "$block" || continue && bash -ex "$block" ;;
        *.yaml | *.csv) headroom show "$block" ;;
        *) continue ;;
        esac >said 2>&1 || { echo "In $page:" && cat said && exit 1; }
        ran=$((ran + 1))
    done
    { grep -oP '\]\(\K[^)#]+' "$page" || true; } | while read -r link; do
        [ -e "$(dirname "$page")/$link" ] || { echo "$page links to $link" && exit 1; }
    done
done
[ $ran -ge 8 ]

awk '/^```/ { inside = 0 } inside; $0 == "$ build/headroom run burst" { inside = 1 }' \
    "$root/README.md" | diff - <(headroom run burst)
grep -qF "<h1>$(sed -n 's/^> //p' "$root/README.md")</h1>" plan/report.html
