// What the tables and reservations in a site's folder say, as the very keys that a scenario could
// have. So there is one reader and one set of checks for both, and a scenario's own keys can be
// laid over the site's. Each value knows the line of the export that it came from.
#pragma once

#include "scheduler/cluster.h"
#include "sim/scenario/site/folder.h"
#include "workloads/file_cache.h"

// Each tree is NULL if the folder says nothing of it.
struct site_rules {
    const struct doc *accounts; // as policy.accounts
    const struct doc *qos;      // as policy.qos
    const struct doc *reservations;
    const struct doc *node_events;

    // The nodes that were out of service as the exports were made, as `node_events` from time 0 on.
    // It is an empty list if all were in service.
    const struct doc *node_states;

    // The names of the nodes that were powered up at that moment, or on their way up.
    const char **powered_nodes;
    size_t powered_node_count;

    bool lists_all_users; // the accounts come from the table of associations itself
    bool knows_parents;
    bool has_usage;        // from sshare, and so as it was when the exports were made
    bool usage_is_rewound; // see site_usage.h
};

// The rules live in `arena`. `licences` are the cluster's, and may be NULL.
bool site_rules_read(struct site_rules *rules, const struct site_folder *folder,
                     const struct resource *licences, struct file_cache *files, struct arena *arena,
                     struct error *error);

// A hash of what the rules say.
uint64_t site_rules_digest(const struct site_rules *rules);
