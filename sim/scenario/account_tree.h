// Reads `policy.accounts`, a flat map of accounts that name their parents, into a tree.
#pragma once

#include "base/io/doc.h"
#include "scheduler/accounts.h"

// Sets the associations of `accounts`, whose QOS must be set. They borrow from the tree and the
// arena. `map` may be NULL. Without `checks_qos`, they may name QOS that are not described.
bool account_tree_read(struct accounts *accounts, const struct doc *map, bool checks_qos,
                       struct arena *arena, struct error *error);
