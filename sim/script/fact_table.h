// Shows a script the facts of a job or of a node, as a Lua table.
//
// One table serves all calls. It starts empty, and gains a field when the script first reads that.
// So a call pays only for the fields that the script uses, and those tell when its answer can
// change.
#pragma once

#include <lua.h>

#include "base/util/names.h"
#include "scheduler/own_rules.h"

enum fact_type { FACT_NUMBER, FACT_WHOLE_NUMBER, FACT_TEXT, FACT_FLAG };

struct fact {
    const char *name;
    size_t offset;
    enum fact_type type;
    enum priority_change change; // of a priority that depends on it
    bool is_of_user;             // all jobs of a user in an account have the same
};

struct fact_list {
    const char *subject; // "job" or "node"
    const struct fact *items;
    size_t count;
};

// Of struct job_facts, and of struct node_facts.
extern const struct fact_list JOB_FACTS;
extern const struct fact_list NODE_FACTS;

enum { MAX_FACTS = 32 };

// It must not be moved.
struct fact_table {
    const struct fact_list *list;
    const void *facts;
    int index; // of the table on Lua's stack; the facts' names follow it there

    uint8_t used[MAX_FACTS]; // the facts that the script has read or set
    size_t used_count;
    enum priority_change change; // the highest of theirs
    bool tells_jobs_apart;       // one of them is not of the user

    char unknown[32]; // the field that the script last asked for in vain, in this call; or empty
};

// Pushes what the table keeps on the stack.
void fact_table_open(struct fact_table *table, lua_State *lua, const struct fact_list *list);

// Pushes the table, which shows these facts until the next call. They are borrowed until then.
void fact_table_push(struct fact_table *table, lua_State *lua, const void *facts);

// Adds to a digest those of the facts that the script has read so far.
uint64_t fact_table_digest(const struct fact_table *table, const void *facts, uint64_t digest);

// Appends words such as "a job has no `runtime`", and what may have been meant.
void fact_list_explain_unknown(const struct fact_list *list, const char *name, struct error *error);

static inline struct names fact_list_names(const struct fact_list *list)
{
    return NAMES_OF(list->items, list->count);
}
