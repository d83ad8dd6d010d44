// Which limits apply to a job, worked out from their descriptions after docs/policy/accounts.md.
// Quotas, throttles and licences are limits here too.
#pragma once

#include "sim/audit/auditor.h"

// What a limit is compared with.
enum audit_measure {
    MEASURE_SUM,       // the amounts of the running jobs
    MEASURE_MINUTES,   // each of those, times what is left of its job's limit
    MEASURE_NODES,     // the nodes that running jobs are on, each once
    MEASURE_SUBMITTED, // the jobs that wait or run
    MEASURE_SUPPLY,    // as MEASURE_SUM, of the licences that reservations leave to other jobs
    MEASURE_JOB_NODES, // the nodes of this job alone
    MEASURE_PER_NODE,  // what this job alone asks of each node
};

BEGIN_COMPARED_AS_BYTES

// One limit that a job counts towards.
struct audit_charge {
    const struct limit *limit;   // NULL for a quota of either kind, or a throttle
    int64_t amount;              // that the job asks for; 0 if it depends on the job's nodes
    int64_t most;                // UNLIMITED if the job only counts, because another limit decides
    uint32_t counter;            // shared by the jobs that count together
    uint16_t measure;            // enum audit_measure
    uint8_t fault;               // enum audit_fault: what it is to exceed the limit
    uint8_t counts_with_submits; // in a resource quota, beside the bare pods that wait or run
};

// All that limits say of one part of a request. Equal terms have one address.
struct audit_terms {
    int64_t max_time;      // with a longer limit, the job could never start
    uint32_t charge_count; // of `charges`
    uint16_t is_too_large; // or too small: it could never start, whatever its limit
    uint16_t is_narrowed;  // its limits rule out some placements
    struct audit_charge charges[];
};

END_COMPARED_AS_BYTES

// A zeroed table is empty.
struct audit_terms_table {
    struct intern terms;
    struct intern counters;
    struct intern requests; // as the scheduler sees them, for throttles
    struct intern licences; // a struct limit for each
    uint8_t *has_bare_pods; // by resource quota; NULL until it is needed
};

// The terms of one part of the job's request. They live as long as the table.
const struct audit_terms *audit_terms_for(const struct auditor *auditor,
                                          struct audit_terms_table *table, size_t job,
                                          const struct request *part);

// The counter of a limit or a guarantee on a whole group; NO_INDEX if no job counts towards it.
uint32_t audit_group_counter(const struct audit_terms_table *table, const struct limit *limit);

void audit_terms_table_free(struct audit_terms_table *table);
