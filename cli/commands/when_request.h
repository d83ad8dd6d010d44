// What `when` makes of --request and --user.
#pragma once

#include "cli/command.h"
#include "sim/engine/replication.h"

// Reads what would follow `sbatch` on a command line: options, a script, or both. Returns them as
// one line of options, which lives in `arena`, or NULL with an error. `script` may come out as
// NULL.
const char *when_read_request(const char *line, const char **script, struct arena *arena,
                              struct error *error);

// Whose question it is.
struct asker {
    const char *user;   // NULL if nobody is known
    const char *source; // "option", "login" or "capture"; NULL if there is no user
};

// The user of --user. Otherwise whoever is logged in, and then whoever captured the site, if the
// site knows that name.
struct asker when_find_asker(const struct call *call, const struct scenario *scenario,
                             const struct workload *snapshot);

// The Unix groups of whoever is logged in, as `struct when_question` has them. NULL for any other
// user, or for none.
const char *when_groups_of(const char *user, struct arena *arena);
