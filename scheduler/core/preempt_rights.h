// Who may preempt whom, and on what terms. These are questions about the policy and shapes alone.
// docs/policy/priority.md gives the rules.
#pragma once

#include "scheduler/nodes/shape.h"
#include "scheduler/policy.h"

static inline bool preempts_by(const struct policy *policy, enum preempt_basis basis)
{
    return policy_preempts(policy) && policy->preemption.basis == basis;
}

// Its own, or else that of its nearest ancestor that has one. 0 for NO_INDEX.
int64_t association_priority(const struct accounts *accounts, uint32_t association);

// The job's own `priority`, plus that of its QOS and of its association.
int64_t shape_priority(const struct accounts *accounts, const struct shape *shape);

// By QOS: the longest chain of QOS above it, of which each may preempt the next. All QOS in or
// below a loop have the same depth. The caller frees the array.
uint32_t *qos_depths_create(const struct accounts *accounts);

// The terms that hold for one part of a shape when its job is to be evicted. None is left unset.
struct victim_terms victim_terms_of(const struct policy *policy, const struct shape *part);

// It borrows the policy.
struct preempt_rights {
    const struct policy *policy;
    bool *qos_preempts;  // by the preemptor's QOS, and then by the victim's; only for that basis
    uint32_t *qos_alike; // by QOS: the first that may preempt just the same
};

void preempt_rights_init(struct preempt_rights *rights, const struct policy *policy);
void preempt_rights_free(struct preempt_rights *rights);

// A job's standing is all that decides whom it may preempt: its priority, its tier, or its QOS.
#define NO_STANDING INT64_MIN

// NO_STANDING if the part may preempt nobody.
int64_t standing_of(const struct preempt_rights *rights, const struct shape *part);

// Whether that standing is above the victim's. The victim's terms may still shield it.
bool standing_is_above(const struct preempt_rights *rights, int64_t standing,
                       const struct shape *victim);
