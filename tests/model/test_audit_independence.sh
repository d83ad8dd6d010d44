#!/bin/bash
# The auditor calls nothing of the scheduler's or the engine's but a few accessors. This reads the
# source, because a call to an inline function leaves no trace in an object file.
set -euo pipefail
export LC_ALL=C

# These only look something up, or say what the policy promises. None of them decides anything.
allowed=(
    cluster_pool_of pool_devices pool_kind
    request_ext request_part
    policy_guarantees policy_rule_name policy_respects_gpu_memory policy_models_slurm
    accounts_of_request limits_find request_tres request_tres_by_nodes request_billing
    sim_config_head
)

# Prints the functions that the scheduler's and the engine's headers declare or define.
audited_functions() {
    find scheduler sim/engine -name '*.h' -exec cat {} + |
        sed -nE 's/^([a-z][^(]*[ *])?([a-z][a-z0-9_]*)\(.*/\2/p' | sort -u
}

# Prints those of them that the given files name outside comments, and must not.
forbidden_calls() {
    sed 's|//.*||' "$@" | grep -oE '[A-Za-z0-9_]+' | sort -u |
        comm -12 - <(audited_functions) |
        comm -23 - <(printf '%s\n' "${allowed[@]}" | sort)
}

calls=$(forbidden_calls sim/audit/*.[ch])
if [ -n "$calls" ]; then
    printf 'sim/audit needs its own version of:\n%s\n' "$calls"
    exit 1
fi

# The check can fail, on an inline function as on any other.
for name in request_need layout_need pool_suits length_with_checkpoints engine_run; do
    if [ "$(forbidden_calls - <<<"x = $name(y);")" != "$name" ]; then
        echo "a planted call to $name was not found"
        exit 1
    fi
done
