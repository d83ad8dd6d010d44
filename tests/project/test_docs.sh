#!/bin/bash
# The docs are true: their `headroom` commands run, their scenarios load, their links lead
# somewhere, and the answers that they quote are what the program prints.
#
# A command is run if it is in an `sh` fence. One that needs a live head or Slurm's own commands
# belongs in a plain fence.
set -euo pipefail
PATH=$(dirname "$1"):$PATH
root=$PWD
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

fail() {
    echo "$*"
    exit 1
}

# Writes small stand-ins for the files that the docs ask the reader to bring.
write_readers_files() {
    cat >slurm.conf <<'END'
SelectType=select/cons_tres
GresTypes=gpu
AccountingStorageTRES=gres/gpu
NodeName=gpu[01-16] CPUs=64 RealMemory=512000 Gres=gpu:8
PartitionName=main Nodes=gpu[01-16] Default=YES MaxTime=2-00:00:00
END
    cat >month.sacct <<'END'
JobID|User|Partition|State|Submit|Eligible|Start|End|Elapsed|Timelimit|NNodes|ReqTRES|AllocTRES
1|ann|main|COMPLETED|2026-03-02T09:00:00|2026-03-02T09:00:00|2026-03-02T09:00:00|2026-03-02T11:00:00|02:00:00|04:00:00|1|cpu=8,gres/gpu=8,node=1|cpu=8,gres/gpu=8,node=1
2|bob|main|COMPLETED|2026-03-02T09:10:00|2026-03-02T09:10:00|2026-03-02T09:10:00|2026-03-02T09:40:00|00:30:00|01:00:00|1|cpu=4,gres/gpu=1,node=1|cpu=4,gres/gpu=1,node=1
END
    cp month.sacct jobs.txt
    cp -r "$root/tests/recorded/slurm/histories/1" site
    ln -s "$root/tests" tests
    cat >raycluster.yaml <<'END'
apiVersion: ray.io/v1
kind: RayCluster
spec:
  headGroupSpec:
    template: {spec: {containers: [{resources: {limits: {cpu: 4}}}]}}
  workerGroupSpecs:
    - groupName: gpu-group
      replicas: 2
      template: {spec: {containers: [{resources: {limits: {cpu: 64, nvidia.com/gpu: 8}}}]}}
END
    cat >openb_node_list_gpu_node.csv <<'END'
sn,cpu_milli,memory_mib,gpu,model
node-0,96000,786432,8,G2
END
    cat >openb_pod_list_default.csv <<'END'
name,cpu_milli,memory_mib,num_gpu,gpu_milli,gpu_spec,qos,pod_phase,creation_time,deletion_time,scheduled_time
pod-0,12000,16384,1,1000,,LS,Running,0,600,0
pod-1,6000,12288,1,460,,LS,Running,60,900,60
END
}

# write_blocks LANGUAGE PAGE: writes each of the page's fenced blocks to block-N.LANGUAGE.
write_blocks() {
    rm -f block-*."$1"
    awk -v language="$1" '/^```/ { inside = $0 == "```" language; count += inside; next }
                          inside { print > sprintf("block-%02d.%s", count, language) }' "$2"
}

# run_examples PAGE: runs the page's commands, and loads its scenarios and traces. It leaves all
# that they printed in the file `printed`.
examples_run=0
run_examples() {
    local language block command
    : >printed
    for language in sh yaml csv; do
        write_blocks $language "$1"
    done

    for block in block-*; do
        case $block in
        *.sh)
            grep -q '^headroom' "$block" || continue
            grep -qFf left-out "$block" && continue
            command=(bash -ex "$block")
            ;;
        *.yaml | *.csv) command=(headroom show "$block") ;;
        *) continue ;;
        esac
        "${command[@]}" >output 2>&1 || fail "In $1:"$'\n'"$(cat output)"
        cat output >>printed
        examples_run=$((examples_run + 1))
    done
}

# check_quotes PAGE: each block quote must be a part of what the page's commands printed, however
# its lines are broken.
check_quotes() {
    local quotes quote printed
    mapfile -t quotes < <(awk 'sub(/^> /, "") { quote = quote " " $0; next }
                               quote { print quote; quote = "" }
                               END { if (quote) print quote }' "$1")
    printed=" $(tr -s ' \n' ' ' <printed)"

    for quote in "${quotes[@]}"; do
        [[ $printed == *"$quote"* ]] || fail "$1 quotes what its commands do not print:$quote"
    done
}

# outside_fences PAGE: prints the page without its fenced blocks.
outside_fences() {
    awk '/^```/ { inside = !inside; next } !inside' "$1"
}

# anchors_of PAGE: prints the anchor of each heading, as GitHub makes it: in lower case, without
# punctuation, and with a dash for each space. A repeated one gets -1, -2 and so on.
anchors_of() {
    outside_fences "$1" | awk 'sub(/^#+ +/, "") {
        anchor = tolower($0)
        gsub(/[^a-z0-9_ -]/, "", anchor)
        gsub(/ /, "-", anchor)
        repeats = seen[anchor]++
        print repeats ? anchor "-" repeats : anchor
    }'
}

# check_links PAGE: each link within the repository must name a file, and a heading of that file if
# it has an anchor.
check_links() {
    local page=$1 links link target
    mapfile -t links < <(outside_fences "$page" | grep -oP '\]\(\K(?!https?://)[^)]+')

    for link in "${links[@]}"; do
        target=$page
        if [[ $link != '#'* ]]; then
            target=$(dirname "$page")/${link%%#*}
        fi
        [ -e "$target" ] || fail "$page links to $link, but there is no such file"

        if [[ $link == *'#'* ]] && ! grep -qxF -- "${link#*#}" <(anchors_of "$target"); then
            fail "$page links to $link, but there is no such heading"
        fi
    done
}

pages=("$root"/README.md "$root"/docs/*.md "$root"/docs/*/*.md)

for page in "${pages[@]}" "$root"/CONTRIBUTING.md "$root"/CHANGELOG.md; do
    if [ -e "$page" ]; then
        check_links "$page"
    fi
done

# The check itself must be able to fail. A comment in a fence looks like a heading, but is none.
printf '%s\n' '# Here' '[good](#here) [bad](#comment)' '```' '# comment' '```' >broken.md
grep -q 'links to #comment' <(check_links broken.md) || fail "A broken anchor went unnoticed"

for page in "$root"/docs/*/*.md; do
    grep -qF "(${page#"$root"/docs/})" "$root/docs/README.md" || fail "The index lacks $page"
done

# The pages share one folder, so that later examples can use the files that the README's write.
write_readers_files
headroom --help | sed -n 's/^  \([a-z]*\)  *Left out.*/headroom \1/p' >left-out
for page in "${pages[@]}"; do
    run_examples "$page"
    check_quotes "$page"
done
[ $examples_run -ge 8 ] || fail "Only $examples_run examples were found"

# The README shows the output of `run burst`, and quotes the answer of its plan.
awk '/^```/ { inside = 0 } inside; $0 == "$ build/headroom run burst" { inside = 1 }' \
    "$root/README.md" | diff - <(headroom run burst)
answer=$(sed -n 's/^> //p' "$root/README.md")
grep -qF "<h1>$answer</h1>" plan/report.html || fail "The README's plan does not answer: $answer"
