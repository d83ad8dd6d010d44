// The auditor's own count of what running jobs hold towards each limit.
#pragma once

#include "sim/audit/terms.h"

// The terms of a job: one for each alternative of its request. Jobs with equal terms share one.
struct audit_claim {
    const struct audit_terms *const *parts;
    uint32_t part_count;
    bool depends_on_time_limit; // so do the jobs' charges
    bool has_nominal_quota;
};

// The result lives in the auditor's arena.
struct audit_limits *audit_limits_create(struct auditor *auditor);
void audit_limits_free(struct audit_limits *limits);

// Counters and claims are numbered from 0.
size_t audit_counter_count(const struct auditor *auditor);
uint32_t audit_claim_number(const struct auditor *auditor, size_t job);
const struct audit_claim *audit_claim_of(const struct auditor *auditor, size_t job);

// The terms of the alternative that runs.
const struct audit_terms *audit_terms_of_attempt(const struct auditor *auditor,
                                                 const struct attempt *attempt);

// Whether the job counts towards any limit.
bool audit_has_limits(const struct auditor *auditor, size_t job);

bool audit_terms_have(const struct audit_terms *terms, const struct audit_charge *charge);

// Whether the job could start under these terms if no other job ran.
bool audit_terms_admit(const struct auditor *auditor, const struct audit_terms *terms, size_t job);

// Counts an attempt that starts. Returns how that exceeds a limit, or AUDIT_OK.
enum audit_fault audit_limits_acquire(struct auditor *auditor, const struct attempt *attempt);
void audit_limits_release(struct auditor *auditor, const struct attempt *attempt);

// What the running jobs hold of an account's guarantee, and what one attempt counts for in that.
wide_int audit_held_towards(const struct auditor *auditor, const struct limit *guarantee);
int64_t audit_counted_towards(const struct auditor *auditor, const struct attempt *attempt,
                              const struct limit *guarantee);

// Whether the charge holds the job back now, wherever it would run.
bool audit_charge_holds(const struct auditor *auditor, const struct audit_charge *charge,
                        size_t job, int64_t now);

// What limits say of a waiting job.
struct audit_hold {
    const struct audit_charge *charge; // one that holds it for certain; or NULL

    // They may hold it even so: because of the nodes that it would get, of the licences that
    // reservations withhold from it, of its nominal quota, or because they differ among its
    // alternatives.
    bool is_possible;
};

struct audit_hold audit_hold_of(const struct auditor *auditor, size_t job, int64_t now);
