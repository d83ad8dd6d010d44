#!/bin/bash
# Includes run one way between folders, and the scheduler calls on no clock, file or socket.
set -euo pipefail
build=$(dirname "$1")

# Every source folder, lowest first. A file may include its own folder and those before it.
folders=(
    base/util base/io base/metrics
    scheduler scheduler/nodes scheduler/limits scheduler/queue scheduler/planner scheduler/placement
    scheduler/core scheduler/scaling scheduler/policies scheduler/lifecycle
    scheduler/lib scheduler/lib/example
    workloads/model workloads/synthetic workloads/sbatch workloads/requests workloads/streams
    workloads/traces workloads/sacct workloads/snapshot workloads/kubernetes workloads
    sim/script sim/scenario/site sim/scenario/cluster sim/scenario sim/engine sim/capture sim/audit sim/results sim/explain
    sim/prediction sim/when sim/study
    head/state head/http
    loadgen/http loadgen/targets loadgen/tracking loadgen/run
    cli/summary cli/report cli cli/regressions cli/commands
)

# objection PATH FROM TO: prints why PATH, in folder FROM, must not include folder TO, if it must not.
objection() {
    local path=$1 from=$2 to=$3
    if [ -z "${rank[$to]:-}" ]; then
        echo "$path: $to is not a known folder"
    elif [ "${rank[$to]}" -gt "${rank[$from]}" ]; then
        echo "$path: $to comes after $from"
    elif [[ $from =~ ^(sim|head|loadgen) && $to =~ ^(sim|head|loadgen) && ${from%%/*} != "${to%%/*}" ]]; then
        echo "$path: sim, head and loadgen do not include one another"
    elif [[ $from == scheduler* && $to != scheduler* && $to != base/util ]]; then
        echo "$path: the scheduler needs only base/util"
    elif [[ $to == scheduler/* && $from != scheduler* && $to != scheduler/lifecycle ]]; then
        echo "$path: $to is private to the scheduler"
    elif [[ $from =~ ^cli/(summary|report) && ! $to =~ ^(base|cli) ]]; then
        echo "$path: summaries and reports are made from result files alone"
    fi
}

# Prints each fault in the tree at $1.
layer_faults() (
    cd "$1"
    declare -A rank
    for index in "${!folders[@]}"; do
        rank[${folders[index]}]=$index
        [ -d "${folders[index]}" ] || echo "${folders[index]} is listed, but does not exist"
    done

    local paths path folder included
    mapfile -t paths < <(find . -name '*.[ch]' -not -path './build*' -not -path './tests/*' -not -path './.*' -printf '%P\n')
    for path in "${paths[@]}"; do
        folder=${path%/*}
        [ -n "${rank[$folder]:-}" ] ||
            echo "$path: $folder is not a known folder; add it to tests/project/test_layers.sh"
    done

    while IFS=: read -r path included; do
        folder=${path%/*}
        included=${included#*\"}
        [ -z "${rank[$folder]:-}" ] || objection "$path" "$folder" "${included%/*}"
    done < <(grep -H '^#include ".*/' "${paths[@]}")
)

# Prints what the library $1 needs from outside, beyond memory, strings and arithmetic.
impurities() {
    local pure='^(array|arena|bitset|cluster|error|heap|human|intern|invariant|memory|names|phrase|exact)_'
    pure+='|^(__isoc23_)?(mem|str)[a-z]+$|^(free|qsort|qsort_r|tsearch|tfind|tdelete|tdestroy)$'
    pure+='|^(copysign|exp|exp2|ceil|floor|fmin|fmax|llround|expm1|log1p|sqrt|fabs)$'
    pure+='|^__(a|t|ub)san|^__(stack_chk|[a-z]+ti([0-9]|df)|[a-z]+_chk)|^_GLOBAL_'
    comm -23 <(nm -u "$1" | awk 'NF == 2 { print $2 }' | sort -u) \
        <(nm --defined-only "$1" | awk 'NF == 3 { print $3 }' | sort -u) |
        awk -v pure="$pure" '$0 !~ pure'
}

expect_none() {
    [ -z "$1" ] || { printf '%s\n' "$1" && exit 1; }
}

expect_none "$(layer_faults .)"
[ -f "$build/scheduler/libscheduler.a" ]
expect_none "$(impurities "$build/scheduler/libscheduler.a")"

# Each check can fail.
planted=$(mktemp -d)
trap 'rm -rf "$planted"' EXIT
mkdir -p "$planted"/{base/util,head/state,scheduler,workloads,cli/report,elsewhere}
echo '#include "base/io/text.h"' | tee "$planted/base/util/a.c" >"$planted/scheduler/a.c"
echo '#include "sim/engine/engine.h"' | tee "$planted/head/state/a.c" >"$planted/cli/report/a.c"
echo '#include "scheduler/core/state.h"' >"$planted/workloads/a.c"
touch "$planted/elsewhere/a.c"
faults=$(layer_faults "$planted")
for expected in 'base/io comes after' 'needs only base/util' 'do not include one another' \
    'from result files alone' 'is private' 'elsewhere is not a known folder' 'does not exist'; do
    grep -q "$expected" <<<"$faults" || expect_none "the planted fault '$expected' was not found"
done
[ -n "$(impurities "$build/base/libio.a")" ]
