#include "sim/audit/faults.h"

const char *const AUDIT_FAULT_TEXTS[AUDIT_FAULT_COUNT] = {
    [AUDIT_MISSING_JOB] = "is missing from the schedule",
    [AUDIT_REJECTED_BUT_FITS] = "was rejected, but fits the empty cluster",
    [AUDIT_NOT_REJECTED] = "can never fit, but was not rejected",
    [AUDIT_REJECTED_WITH_TIMES] = "was rejected, but has times",
    [AUDIT_STARTED_BEFORE_SUBMIT] = "started before it was submitted",
    [AUDIT_STARTED_TOO_LATE] = "started after it was cancelled, or after the clock stopped",
    [AUDIT_WRONG_START] = "has a start that is not that of its first attempt",
    [AUDIT_WRONG_END] = "ended at the wrong time",
    [AUDIT_WRONG_STATE] = "has the wrong state",

    [AUDIT_RESTARTED_UNINTERRUPTED] = "started again, though it was not interrupted",
    [AUDIT_WRONG_WORK_LEFT] = "has the wrong work left",
    [AUDIT_INTERRUPTED_TOO_LATE] = "was interrupted after it should have ended",
    [AUDIT_INTERRUPTED_WITHOUT_CAUSE] = "was interrupted without a cause that the policy allows",
    [AUDIT_NOT_GIVEN_UP] = "was not given up after max_attempts",
    [AUDIT_GIVEN_UP_AT_WRONG_ATTEMPT] = "was given up at the wrong attempt",
    [AUDIT_FAILED_WITH_NODES_UP] = "failed although no node was down",

    [AUDIT_EMPTY_OR_REPEATED_NODE] = "has an empty or repeated allocation on a node",
    [AUDIT_WRONG_NODE] =
        "ran on a node with the wrong GPU model, labels, taints, partition or name",
    [AUDIT_OVER_MAX_PER_NODE] = "has more tasks on a node than max_per_node",
    [AUDIT_WRONG_GPUS] = "holds the wrong GPUs",
    [AUDIT_WRONG_TASK_COUNT] = "holds the wrong number of tasks",
    [AUDIT_WRONG_NODE_COUNT] = "holds the wrong number of nodes",
    [AUDIT_OVERBOOKED] = "overbooks a node",
    [AUDIT_ON_DOWN_NODE] = "runs on a node that is down",

    [AUDIT_OVER_QUOTA] = "is over its quota",
    [AUDIT_OUT_OF_TURN] = "started out of turn",
    [AUDIT_WAITS_BUT_FITS] = "waits although it fits and it is its turn",
    [AUDIT_FIRST_JOB_DELAYED] = "is first in line, and is delayed by a job that passed it",

    [AUDIT_RAN_TOO_LONG] = "ran on after its work was done",
    [AUDIT_COMPLETED_TOO_SOON] = "completed sooner than its devices allow",
    [AUDIT_GPU_MEMORY_OVERFULL] = "overflows a GPU's memory, and runs on",
    [AUDIT_FAILED_WITH_GPU_MEMORY_FREE] = "failed although its GPUs had the memory",

    [AUDIT_SUBMIT_NOT_ANSWERED] = "got past a head that had not answered its submit",
    [AUDIT_STARTS_TOO_CLOSE] = "started sooner than the head allows",
    [AUDIT_HEAD_MEMORY_OVERFULL] = "overfills the head's memory",
    [AUDIT_FAILED_WITH_HEAD_MEMORY_FREE] = "failed although the head had room",

    [AUDIT_ON_DRAINING_NODE] = "started on a node that was draining",
    [AUDIT_AGAINST_RESERVATION] = "started outside its reservation, or in the way of another",
    [AUDIT_ON_UNCONNECTED_NODES] = "runs on nodes that no switch connects",
    [AUDIT_OVER_MAX_SWITCHES] = "spans more switches than it allows, and had not waited for them",
    [AUDIT_OVER_LIMIT] = "is over a limit of its account or its QOS, or a resource quota",
    [AUDIT_OVER_SUBMIT_LIMIT] =
        "was taken although too many jobs had been submitted, or a quota was full",
    [AUDIT_OVER_LICENCES] = "holds licences that were not free for it",
    [AUDIT_STARTED_WHILE_HELD] = "started before its dependency, hold or requeue delay allowed",
    [AUDIT_WRONG_PREEMPT_MODE] = "was not resumed, requeued or cancelled as its terms say",
    [AUDIT_LEFT_WAITING] = "was left waiting for ever, although nothing held it",
};
