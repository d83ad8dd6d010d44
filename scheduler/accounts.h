// Who may run how much: the tree of accounts, the qualities of service (QOS), and what partitions
// add to those. This is a description, which never changes while a scheduler uses it. A zeroed one
// has no accounts and no limits. It borrows its texts and lists.
#pragma once

#include "base/util/arena.h"
#include "scheduler/cohort_terms.h"

// What a limit is compared with. A job's limits are tried in this order, which is Slurm's.
enum limit_scope {
    LIMIT_GROUP,           // all jobs of the account and those below it, or of the QOS, together
    LIMIT_GROUP_MINUTES,   // the same, each amount times the minutes that its job may still run
    LIMIT_JOB_MINUTES,     // one job's amount, times its limit in minutes
    LIMIT_PER_JOB,         // one job
    LIMIT_PER_NODE,        // what one job takes of one node
    LIMIT_MINIMUM,         // one job must ask for at least this
    LIMIT_PER_ACCOUNT,     // the jobs of one account in the QOS
    LIMIT_PER_USER,        // the jobs of one user in the QOS, or in one association
    LIMIT_ACCOUNT_MINUTES, // as LIMIT_GROUP_MINUTES, for one account
    LIMIT_USER_MINUTES,    // as LIMIT_GROUP_MINUTES, for one user
    LIMIT_GUARANTEE,       // no limit: what an account holds beyond this, it has borrowed
    LIMIT_SCOPES,
};

// As a scenario writes them: "max", "max_per_user" and so on.
extern const char *const LIMIT_SCOPE_NAMES[LIMIT_SCOPES];

// The amount of a limit that allows anything. It still hides a limit that comes after it.
#define UNLIMITED INT64_MAX

struct limit {
    enum limit_scope scope;
    struct tres tres;
    int64_t amount;
};

// At most one for each scope and TRES, in any order.
struct limits {
    const struct limit *items;
    size_t count;
};

// NULL if there is none.
const struct limit *limits_find(struct limits limits, enum limit_scope scope, struct tres tres);

// What becomes of a job that is preempted.
enum preempt_mode {
    PREEMPT_MODE_UNSET,   // as the policy says
    PREEMPT_MODE_OFF,     // it is never preempted
    PREEMPT_MODE_RESUME,  // it waits again at once, in its old place in the queue
    PREEMPT_MODE_REQUEUE, // it is submitted anew, after the policy's `requeue_delay`
    PREEMPT_MODE_CANCEL,
    PREEMPT_MODES,
};

// How the jobs of a QOS or a partition are treated as victims. Zeroed to leave it to the policy.
struct victim_terms {
    enum preempt_mode mode;
    int64_t grace; // a victim runs on for so long after it is chosen
    bool has_min_runtime;
    int64_t min_runtime; // before a job may be preempted: Slurm's PreemptExemptTime
};

struct qos {
    const char *name;
    int64_t priority;
    double usage_factor; // its jobs' use is charged so many times
    struct limits limits;
    const char *preempts; // the QOS whose jobs its own may preempt, joined by '|'; or NULL
    struct victim_terms as_victim;

    // Kueue's WorkloadPriorityClass. It stands in for its jobs' priority under nominal quotas.
    bool has_quota_priority;
    int64_t quota_priority;

    bool overrides_partition;  // OverPartQOS: its limits come before those of the partition's QOS
    bool lifts_partition_time; // PartitionTimeLimit: its jobs may exceed the partition's MaxTime
};

// The shares of an association that is ranked as its parent is.
#define SHARES_OF_PARENT (-1.0)

// An account, or one user's place in an account. Limits on a group hold at every ancestor. Of any
// other limit, and of the QOS, the nearest association that has one decides.
struct association {
    const char *account;
    const char *user;      // NULL for the account itself
    const char *partition; // NULL for any; only a user's association may name one
    uint32_t parent;       // an account that comes earlier in the list; NO_INDEX for the root

    double shares;
    int64_t priority;
    double usage; // of a user: billing in whole units, times seconds
    struct limits limits;
    bool reclaims; // a job within the account's guarantee may evict jobs that borrow
    struct cohort_terms cohort;

    const char *allowed_qos; // names joined by '|'; or NULL
    const char *default_qos; // or NULL
    bool is_default;         // the user's jobs that name no account come here
};

// What a partition adds to its jobs' accounting.
struct partition_terms {
    const char *name;
    const char *qos; // whose limits hold for all its jobs; or NULL
    struct billing billing;
    struct victim_terms as_victim;
};

struct accounts {
    const struct association *associations; // if there are any, the first is the account `root`
    size_t association_count;
    const struct qos *qos;
    size_t qos_count;
    const struct partition_terms *partitions;
    size_t partition_count;
    const struct flavor *flavors;
    size_t flavor_count;
    int64_t usage_as_of; // the time at which the associations' `usage` holds

    // As Slurm's AccountingStorageEnforce says.
    bool requires_association; // a job is refused unless its user has one in its account
    bool requires_qos;         // a job is refused unless its association allows its QOS
    bool ignores_limits;

    // Set by accounts_index.
    const uint32_t *by_name;
    bool has_nominal_quotas;
    bool has_local_queues;
};

// Call it once the associations are complete, before any function below.
void accounts_index(struct accounts *accounts, struct arena *arena);

static inline bool accounts_are_used(const struct accounts *accounts)
{
    return accounts->association_count > 0 || accounts->qos_count > 0;
}

static inline bool accounts_use_nominal_quotas(const struct accounts *accounts)
{
    return accounts->has_nominal_quotas && !accounts->ignores_limits;
}

// The nearest association that has both at or below it.
uint32_t accounts_common_ancestor(const struct accounts *accounts, uint32_t a, uint32_t b);

// The nearest account at or above the association that has nominal quotas; or NO_INDEX.
uint32_t accounts_quota_holder(const struct accounts *accounts, uint32_t association);

// The account's parent; or NO_INDEX if that is the root, which is no cohort.
uint32_t accounts_cohort_of(const struct accounts *accounts, uint32_t account);

// The association with just these names, or NO_INDEX. `user` and `partition` may be NULL.
uint32_t accounts_find(const struct accounts *accounts, const char *account, const char *user,
                       const char *partition);

// The association that a job counts in: the user's for the partition, or else the user's, or else
// the account itself, or else the root. NO_INDEX only if there are no accounts. Any name may be
// NULL.
uint32_t accounts_association_for(const struct accounts *accounts, const char *account,
                                  const char *user, const char *partition);

// Each gives NULL for an unknown name, or for NULL.
const struct qos *accounts_qos(const struct accounts *accounts, const char *name);
const struct partition_terms *accounts_partition(const struct accounts *accounts, const char *name);
const struct flavor *accounts_flavor(const struct accounts *accounts, const char *name);

// Where one part of a request stands in the accounts.
struct job_accounting {
    uint32_t association;                    // as from accounts_association_for
    const struct qos *qos;                   // or NULL
    const struct partition_terms *partition; // or NULL
    const struct qos *partition_qos;         // or NULL
};

struct job_accounting accounts_of_request(const struct accounts *accounts,
                                          const struct request *request);

// The job's two QOS in their order of precedence. Either may be NULL, and they are never the same.
struct qos_pair {
    const struct qos *first;
    const struct qos *second;
};

struct qos_pair accounts_qos_in_order(const struct job_accounting *job);

// The limit on a job's time that decides, by Slurm's order of precedence; NEVER if there is none.
int64_t accounts_max_time(const struct accounts *accounts, const struct job_accounting *job);
