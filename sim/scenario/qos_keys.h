// Reads `policy.qos`.
#pragma once

#include "base/io/doc.h"
#include "scheduler/accounts.h"

// Sets the QOS of `accounts`, which borrow from the tree and the arena. `map` may be NULL.
bool qos_keys_read(struct accounts *accounts, const struct doc *map, struct arena *arena,
                   struct error *error);

// Fails unless each of `names`, which are joined by '|' and may be NULL, is a QOS of `accounts`.
// `written` is the value that they were read from.
bool qos_check_names(const struct accounts *accounts, const char *names, const struct doc *written,
                     struct arena *arena, struct error *error);
