// The auditor's own count of what running jobs use of nominal quotas, after
// docs/policy/accounts.md. It adds up the whole tree of accounts afresh for each question.
#pragma once

#include "sim/audit/events.h"

// The result lives in the auditor's arena.
struct audit_cohorts *audit_cohorts_create(struct auditor *auditor);

// The account whose nominal quotas this part of a request is under; or NO_INDEX.
uint32_t audit_quota_holder(const struct auditor *auditor, const struct request *part);

// Whether the part asks for more than its account could ever have, and is to be rejected for that.
bool audit_exceeds_nominal_quota(const struct auditor *auditor, const struct request *part);

// Counts an attempt that starts. Returns whether its account may use so much.
bool audit_cohorts_acquire(struct auditor *auditor, const struct attempt *attempt);
void audit_cohorts_release(struct auditor *auditor, const struct attempt *attempt);

// Whether some job that started at the instant had the right to evict this attempt for its quota.
bool audit_evicted_for_quota(const struct auditor *auditor, struct replay_instant instant,
                             const struct attempt *victim);
