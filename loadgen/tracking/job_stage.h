// The stages that a job goes through where it runs as pods. Each is a wait for one part of the
// cluster, and is named for what ends it. They follow one another without a gap.
#pragma once

enum job_stage {
    STAGE_ACCEPTED,      // by the API server
    STAGE_BLOCKED,       // only if a quota, a suspension or another rule keeps its pods back
    STAGE_POD_CREATED,   // by the Job controller
    STAGE_BOUND,         // by the scheduler; it also ends when that finds no node
    STAGE_UNSCHEDULABLE, // only if it found none
    STAGE_RUNNING,       // on the node

    // The job's own sleep comes here.

    STAGE_COMPLETE, // by the Job controller, after the last pod has succeeded
    JOB_STAGES,
};

// As results spell them.
extern const char *const JOB_STAGE_NAMES[JOB_STAGES];
