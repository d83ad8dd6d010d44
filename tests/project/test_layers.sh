#!/bin/bash
# Includes run one way, and the scheduler calls on no clock, file or socket.
set -euo pipefail
build=$(dirname "$1")

# Prints each include in FOLDER that the patterns after it do not allow.
strays() {
    local folder=$1 allowed
    allowed=$(IFS='|' && echo "$*")
    grep -rn '^#include "' "$folder" | grep -Ev "#include \"($allowed)[/.]" || true
}

# Prints what LIBRARY needs from outside the project, beyond memory, strings and arithmetic.
impurities() {
    local pure='^(array|arena|bitset|cluster|error|heap|human|intern|invariant|memory|names|phrase|exact)_'
    pure+='|^(mem|str)[a-z]+$|^(free|qsort|exp|ceil|floor|fmin|fmax|llround|expm1|log1p)$|^__(a|t|ub)san|^__(stack_chk|[a-z]+ti([0-9]|df)|[a-z]+_chk)|^_GLOBAL_'
    comm -23 <(nm -u "$1" | awk 'NF == 2 { print $2 }' | sort -u) \
        <(nm --defined-only "$1" | awk 'NF == 3 { print $3 }' | sort -u) | grep -Ev "$pure" || true
}

expect_none() {
    [ -z "$1" ] || { printf '%s\n' "$1" && exit 1; }
}

expect_none "$(
    strays base
    strays scheduler base
    strays library scheduler base
    strays files base
    strays workloads files 'scheduler/(request|cluster)' base
    strays scenario workloads files scheduler base
    strays sim scenario workloads files 'scheduler/(scheduler|outlook|cluster|policy|holding|request)' base
    strays study sim scenario files base
    strays explain sim workloads files base
    strays head workloads files 'scheduler/(scheduler|outlook)' base
    strays loadgen sim workloads files scheduler/request base
    strays views files base
    strays report views files base
    strays cli head loadgen report views study explain sim scenario workloads files base
)"
expect_none "$(impurities "$build/scheduler/libscheduler.a")"

# Both checks can fail.
[ -n "$(strays scheduler)" ]
[ -n "$(impurities "$build/base/libio.a")" ]
