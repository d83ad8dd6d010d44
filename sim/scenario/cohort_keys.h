// Reads an account's nominal quotas, with the keys that say how its jobs borrow and evict; and the
// flavors that quotas are given in. What is read borrows from the tree and the arena.
#pragma once

#include "base/io/doc.h"
#include "scheduler/accounts.h"

// These have a meaning only beside a nominal quota.
#define COHORT_RULE_KEYS                                                                           \
    "flavor_order", "unlisted", "queueing", "when_can_borrow", "when_can_evict", "evict_own",      \
        "evict_borrowers", "evict_to_borrow", "evict_to_borrow_up_to"

#define COHORT_KEYS                                                                                \
    "nominal", "max_borrowed", "max_lent", "flavors", "local_queues", COHORT_RULE_KEYS

// Reads `policy.flavors`, which may be NULL.
bool flavor_keys_read(struct accounts *accounts, const struct doc *map, struct arena *arena,
                      struct error *error);

// Sets the account's `cohort` from its map. The flavors must have been read.
bool cohort_keys_read(struct association *account, const struct doc *map,
                      const struct accounts *accounts, struct arena *arena, struct error *error);
