#!/bin/bash
# The static program gives the ordinary one's results. As root, it runs where there is no other file.
# It needs both to be built, so it is not among the tests: .ci/run calls it.
# Usage: check_static.sh PROGRAM STATIC_PROGRAM
set -euo pipefail
examples=$(realpath "$(dirname "$0")/../../examples")
ordinary=$(realpath "$1")
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
install -D "$2" "$scratch/static/headroom"
cd "$scratch"

fail() {
    echo "$*"
    exit 1
}

run_static() {
    if [ "$(id -u)" = 0 ]; then
        chroot static /headroom "$@"
    else
        (cd static && ./headroom "$@")
    fi
}

# expect_same STATUS ARGUMENT...: both exit so, and print and write the same.
expect_same() {
    local wanted=$1 status=0
    shift
    rm -rf {ordinary,static}/out
    mkdir {ordinary,static}/out

    (cd ordinary && "$ordinary" "$@" --out out --no-report --json) &>ordinary/said || status=$?
    [ $status = "$wanted" ] || fail "$*: $(cat ordinary/said)"
    run_static "$@" --out out --no-report --json &>static/said || true

    # A result names its input files by their whole paths.
    find ordinary static -type f \( -name said -o -name scenario.yaml \) \
        -exec sed -i -E -e "s#$PWD/(ordinary|static)##g" -e 's#//#/#g' {} +
    diff -r -x headroom -x '.headroom*' ordinary static || fail "The programs differ on: $*"
}

expect_left_out() {
    local status=0
    run_static "$@" 2>complaint || status=$?
    [ $status = 2 ] || fail "$*: the exit status is $status"
    grep -q 'left out of this build' complaint || fail "$*: $(cat complaint)"
}

grep -q INTERP <(readelf --program-headers static/headroom) && fail "$2 needs a loader"

mkdir ordinary
printf 'user,runtime,limit\nzoë,60,90\n日本😀,30,90\n' | iconv -f UTF-8 -t UTF-16 >ordinary/wide.csv
printf 'user,runtime\nann,60\nzo\xeb,30\n' >ordinary/invalid.csv
cp -r "$examples/policies" ordinary
cp -r ordinary/* static

for scenario in "$examples"/*.yaml; do
    expect_same 0 run "$(basename "$scenario" .yaml)"
done
expect_same 0 sweep burst --vary cluster.a100.nodes=2..4 --replications 3 --threads 2
expect_same 0 explain burst --job longest
expect_same 0 run burst --set 'policy.order={script: policies/wfp.lua}'
expect_same 0 run wide.csv --cluster '{box: {cpus: 1}}'
expect_same 2 run invalid.csv --cluster '{box: {cpus: 1}}'

expect_left_out serve burst --speed 2
expect_left_out stress burst --dry-run
mkdir static/shard && touch static/shard/requests.csv
expect_left_out merge shard --out whole
[ "$(run_static --help | grep -cE '^  (serve|stress) +Left out')" = 2 ] || fail "--help does not say what is left out"
