// Every fault that the auditor can report. tests/model/test_audit.c and test_audit_site.c fail
// unless they have planted each of them in a sound schedule, and seen the auditor find it.
#pragma once

enum audit_fault {
    AUDIT_OK, // no fault

    // A job's times and state.
    AUDIT_MISSING_JOB,
    AUDIT_REJECTED_BUT_FITS,
    AUDIT_NOT_REJECTED,
    AUDIT_REJECTED_WITH_TIMES,
    AUDIT_STARTED_BEFORE_SUBMIT,
    AUDIT_STARTED_TOO_LATE,
    AUDIT_WRONG_START,
    AUDIT_WRONG_END,
    AUDIT_WRONG_STATE,

    // Interruptions and retries.
    AUDIT_RESTARTED_UNINTERRUPTED,
    AUDIT_WRONG_WORK_LEFT,
    AUDIT_INTERRUPTED_TOO_LATE,
    AUDIT_INTERRUPTED_WITHOUT_CAUSE,
    AUDIT_NOT_GIVEN_UP,
    AUDIT_GIVEN_UP_AT_WRONG_ATTEMPT,
    AUDIT_FAILED_WITH_NODES_UP,

    // What an attempt holds.
    AUDIT_EMPTY_OR_REPEATED_NODE,
    AUDIT_WRONG_NODE,
    AUDIT_OVER_MAX_PER_NODE,
    AUDIT_WRONG_GPUS,
    AUDIT_WRONG_TASK_COUNT,
    AUDIT_WRONG_NODE_COUNT,
    AUDIT_OVERBOOKED,
    AUDIT_ON_DOWN_NODE,

    // The policy's guarantees.
    AUDIT_OVER_QUOTA,
    AUDIT_OUT_OF_TURN,
    AUDIT_WAITS_BUT_FITS,
    AUDIT_FIRST_JOB_DELAYED,

    // Shared GPUs.
    AUDIT_RAN_TOO_LONG,
    AUDIT_COMPLETED_TOO_SOON,
    AUDIT_GPU_MEMORY_OVERFULL,
    AUDIT_FAILED_WITH_GPU_MEMORY_FREE,

    // The model of the head node.
    AUDIT_SUBMIT_NOT_ANSWERED,
    AUDIT_STARTS_TOO_CLOSE,
    AUDIT_HEAD_MEMORY_OVERFULL,
    AUDIT_FAILED_WITH_HEAD_MEMORY_FREE,

    // The rules of a site.
    AUDIT_ON_DRAINING_NODE,
    AUDIT_AGAINST_RESERVATION,
    AUDIT_ON_UNCONNECTED_NODES,
    AUDIT_OVER_MAX_SWITCHES,
    AUDIT_OVER_LIMIT,
    AUDIT_OVER_SUBMIT_LIMIT,
    AUDIT_OVER_LICENCES,

    AUDIT_FAULT_COUNT,
    AUDIT_FIRST_SITE_FAULT = AUDIT_ON_DRAINING_NODE,
};

// Each text follows the name of a job in a message. AUDIT_OK has none.
extern const char *const AUDIT_FAULT_TEXTS[AUDIT_FAULT_COUNT];
