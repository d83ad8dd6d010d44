// Reads the keys `accounts`, `qos`, `flavors` and `enforce` of a scenario's `policy`, laid over
// those that a site's exports give.
#pragma once

#include "base/util/warnings.h"
#include "scheduler/accounts.h"
#include "sim/scenario/site/rules.h"

// Completes `accounts`, which hold what a slurm.conf says of them, or are zeroed. They borrow from
// the trees and the arena. `of_cluster` has the keys that Kueue's objects give. It and `policy` may
// be NULL.
bool account_keys_read(struct accounts *accounts, const struct doc *policy,
                       const struct doc *of_cluster, const struct site_rules *site,
                       struct arena *arena, struct warnings *warnings, struct error *error);
