// Who may evict whom, and on what terms, after docs/policy/priority.md. This keeps no state.
#pragma once

#include "sim/audit/auditor.h"

// The job's own priority, with those of its QOS and its account.
int64_t audit_priority(const struct auditor *auditor, const struct request *part);

// The terms on which a job that runs as this part of its request is evicted. None is left unset.
struct victim_terms audit_victim_terms(const struct auditor *auditor, const struct request *part);

// Whether any victim could have a grace time.
bool audit_has_grace(const struct policy *policy);

// Whether some alternative of the job ranks above the victim, on the policy's basis of preemption.
bool audit_may_preempt(const struct auditor *auditor, size_t job, const struct request *victim);

// Whether the association is this account or lies below it. The association may be NO_INDEX.
bool audit_is_within(const struct accounts *accounts, uint32_t association, uint32_t account);

// The nearest account at or above this association that reclaims; NO_INDEX if there is none.
uint32_t audit_reclaimer_from(const struct accounts *accounts, uint32_t association);

// Whether the job may be served ahead of the first in the queue: because it could preempt that one,
// or because its account reclaims.
bool audit_may_go_ahead(const struct auditor *auditor, size_t job, size_t first);
