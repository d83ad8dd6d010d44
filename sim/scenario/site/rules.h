// What the tables and reservations in a site's folder say, as the very keys that a scenario could
// have. So there is one reader and one set of checks for both, and a scenario's own keys can be
// laid over the site's. Each value knows the line of the export that it came from.
#pragma once

#include "base/io/doc.h"

// Each tree is NULL if the folder says nothing of it.
struct site_rules {
    const struct doc *accounts; // as policy.accounts
    const struct doc *qos;      // as policy.qos
    const struct doc *reservations;
    const struct doc *node_events;

    bool lists_all_users; // the accounts come from the table of associations itself
};
