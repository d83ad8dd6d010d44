// Reads the limits of an account, a user or a QOS, such as `max_per_user: {gpus: 16, jobs: 4}`.
#pragma once

#include "base/io/doc.h"
#include "scheduler/accounts.h"

enum limit_holder { HOLDER_ACCOUNT, HOLDER_USER, HOLDER_QOS };

// Reads the keys of `entry` that are limits. It fails unless the entry is a map, all of whose other
// keys are among `other_keys`. The limits borrow from the tree and the arena.
bool limit_keys_read(struct limits *limits, const struct doc_item *entry, enum limit_holder holder,
                     struct names other_keys, struct arena *arena, struct error *error);

// Reads one entry such as `gpus: 16` into a limit whose scope is set.
bool limit_key_read(struct limit *limit, const struct doc_item *item, struct arena *arena,
                    struct error *error);
