// Kueue's rules, as part of the tree of accounts. An account with nominal quota is a ClusterQueue.
// Each account above it but the root is a cohort, within which idle quota is lent. This is a
// description, which borrows its texts and lists. docs/policy/accounts.md gives the rules.
#pragma once

#include "scheduler/tres.h"

// The flavor of a quota that is given without one.
#define DEFAULT_FLAVOR "default"

// A kind of node that has quotas of its own.
struct flavor {
    const char *name;
    const struct label *labels; // that its nodes have
    const char *taints;         // that a job must tolerate to get it, as in taints.h; or NULL
    const char *tolerations;    // that it gives to its jobs; or NULL
};

// What an account has of one resource in one flavor. Either limit may be UNLIMITED.
struct nominal_quota {
    const char *flavor;
    struct tres tres;
    int64_t amount;
    int64_t max_borrowed;
    int64_t max_lent;

    // Flavors that cover the same resources make a group, and a job takes one flavor of each group.
    // Groups are numbered from 0 within the account.
    uint32_t group;
};

// Whom a job that lacks quota may evict, by their priorities.
enum eviction_right {
    EVICTS_NONE,
    EVICTS_LOWER,
    EVICTS_LOWER_OR_NEWER, // also equals that were submitted after it
    EVICTS_ANY,
};

// Zeroed for an account that has none of this.
struct cohort_terms {
    // Those of one flavor are together, and the flavors are in the order in which jobs try them.
    const struct nominal_quota *quotas;
    size_t quota_count;
    bool refuses_unlisted; // a job that asks for a resource without a quota is refused

    bool is_strict;        // a job that cannot start blocks the later ones
    bool avoids_borrowing; // a job tries its further flavors before it borrows
    bool evicts_at_once;   // a job evicts in a flavor before it tries the next

    enum eviction_right over_own;
    enum eviction_right over_borrowers;
    bool evicts_to_borrow;       // a job that will itself borrow may evict lower borrowers
    int64_t max_victim_priority; // of those

    const char *local_queues; // as NAMESPACE/NAME, joined by '|'; or NULL
};

// What a job of this request takes of the quota's resource. It is 0 or more, and has a bound.
int64_t nominal_quota_charge(const struct nominal_quota *quota, const struct request *request);

// Whether the scheduler counts this part of a request towards the quota.
bool nominal_quota_applies(const struct nominal_quota *quota, const struct request *request);
