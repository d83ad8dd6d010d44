// When each job's dependency, hold and begin time let it join the queue. This is worked out from
// when the schedule says that other jobs started and ended.
#pragma once

#include "sim/audit/auditor.h"

struct audit_moment {
    int64_t time; // NEVER if it never comes
    bool is_late; // it may come only after that instant's arrivals, or after its first pass
};

struct audit_release {
    struct audit_moment moment;
    int64_t cancel; // when it must be cancelled because its dependency cannot be met; or NEVER
};

// By job; NULL if no job is ever held. The result lives in the auditor's arena.
const struct audit_release *audit_find_releases(struct auditor *auditor);

// It is never before the head has served the job's submit.
struct audit_release audit_release_of(const struct auditor *auditor, size_t job);
