# What the benchmarks of the simulator share. Source it. The commands of a race take turns, so that
# they meet the same noise, and each figure is the median of the rounds' ratios.
# shellcheck shell=bash

export LC_ALL=C
# shellcheck source=scripts/setup.sh
source "$(dirname "${BASH_SOURCE[0]}")/setup.sh"

packages+=(mawk)
build build headroom
headroom=$root/build/headroom
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

# race COMMAND...: writes a line of microseconds for each round.
race() {
    local round command start
    for ((round = 0; round < ${ROUNDS:-15}; round++)); do
        for command in "$@"; do
            start=${EPOCHREALTIME/./}
            $command >/dev/null 2>"$scratch/said" || { cat "$scratch/said" >&2 && exit 1; }
            printf '%d ' $((${EPOCHREALTIME/./} - start))
        done
        echo
    done >"$scratch/rounds"
}

# median EXPRESSION: of the last race, in which a to e are the commands' times.
median() {
    mawk "{ a = \$1; b = \$2; c = \$3; d = \$4; e = \$5
            printf \"%.2f\\n\", $1 }" "$scratch/rounds" | sort -n |
        sed -n "$(((${ROUNDS:-15} + 1) / 2))p"
}

# shellcheck disable=SC2016 # the fields are mawk's
read_log() {
    mawk '!/^;/ { s += $4 * $8 } END { print s }' "$scratch/log.swf"
}

# A machine of 128 processors at a load of about 0.7.
generate_log() {
    "$headroom" show burst --out "$scratch/drawn" --no-report --workload '{all: {count: 200000,
        arrivals: {poisson: 6/h}, runtime: {lognormal: {median: 25m, sigma: 1.5}},
        limit: {factor: {uniform: {min: 1, max: 5}}},
        tasks: {choice: {1: 30, 2: 12, 4: 16, 8: 16, 16: 13, 32: 8, 64: 4, 128: 1}}}}' &>/dev/null
    echo '; MaxProcs: 128'
    # shellcheck disable=SC2016
    mawk -F, 'NR > 1 { printf "%d %d -1 %d %d -1 -1 %d %d -1 1 %d -1 -1 -1 -1 -1 -1\n",
                       NR - 1, $4, $5 + 1, $8, $8, $6 + 1, NR % 200 }' "$scratch/drawn/workload.csv"
}
