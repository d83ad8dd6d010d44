#!/bin/bash
# What `cmake --install` gives: the program, its man page and completion, and the library.
set -euo pipefail
build=$(dirname "$1")
prefix=$(mktemp -d)
trap 'rm -rf "$prefix"' EXIT
cmake --install "$build" --prefix "$prefix" >/dev/null
cd "$prefix"
PATH=$prefix/bin:$PATH

headroom run leftover-gpus --out result &>/dev/null
[ -s result/plots/use.svg ]

manual=share/man/man1/headroom.1
grep -qxF '.B \-\-no\-report' $manual
[ "$(grep -c '^\.SS' $manual)" = "$(grep -cE '^\.EE|^Left out' $manual)" ]
[ "$(grep -c '^\.EX' $manual)" = "$(grep -c '^\.EE' $manual)" ]

# shellcheck source=scripts/packaging/completion.bash
source share/bash-completion/completions/headroom
completes() {
    COMP_WORDS=(headroom "${@:2}")
    COMP_CWORD=$(($# - 1))
    _headroom headroom "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}" || true
    [ "${COMPREPLY[*]}" = "$1" ] || { echo "${*:2} completes to: ${COMPREPLY[*]}" && exit 1; }
}
completes 'plan pack' p
completes two-teams run tw
completes --replications sweep burst --rep
grep -q '^  stress  *Left out' <(headroom --help) || completes slurm stress burst --api s
completes '' run burst --out fa

# A library that was built with a sanitizer cannot be used without it.
grep -q 'HEADROOM_SANITIZE:STRING=$' "$build/CMakeCache.txt" || exit 0
# The static program comes without the library.
grep -q 'HEADROOM_STATIC:BOOL=OFF' "$build/CMakeCache.txt" || exit 0
folder=$(dirname "$(find . -name libheadroom.so)")
read -ra flags < <(PKG_CONFIG_PATH=$folder/pkgconfig pkg-config --cflags --libs headroom)
cc -Wall -Werror share/doc/headroom/library/example/backfill.c "${flags[@]}" -o example
LD_LIBRARY_PATH=$folder ./example | diff - <(
    echo 'minute 0: job 0 starts on node 0, GPUs 0 1 2'
    echo 'minute 0: job 2 starts on node 0, GPUs 3'
    echo 'minute 45: job 1 starts on node 0, GPUs 0 1 2 3'
)
[ "$(nm -D --defined-only "$folder/libheadroom.so" | grep -vc ' headroom_')" = 0 ]
