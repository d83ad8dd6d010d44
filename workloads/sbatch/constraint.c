#include "workloads/sbatch/constraint.h"

#include <string.h>

#include "base/util/format.h"

enum { DEEPEST = 16 };

struct reading {
    const char *next;
    size_t way;
    const struct pool *pool;
};

size_t constraint_ways(const char *constraint)
{
    size_t ways = 1;
    int depth = 0;
    for (const char *next = strchrnul(constraint, '['); *next && *next != ']'; next++) {
        depth += (*next == '(') - (*next == ')');
        ways += *next == '|' && depth == 0;
    }
    return ways;
}

static bool holds_group(struct reading *reading, int depth, bool picks_way);

static bool holds_term(struct reading *reading, int depth)
{
    char first = *reading->next;
    if ((first == '(' || first == '[') && depth < DEEPEST) {
        reading->next++;
        bool holds = holds_group(reading, depth + 1, first == '[');
        reading->next += *reading->next != '\0';
        return holds;
    }
    const struct pool *pool = reading->pool;
    struct phrase name = phrase_of("%.*s", (int)strcspn(reading->next, "&,|)]*"), reading->next);
    reading->next += strcspn(reading->next, "&,|)]");
    return list_has(pool->features ? pool->features : pool->gpu_model, name.text);
}

static bool holds_group(struct reading *reading, int depth, bool picks_way)
{
    bool holds = holds_term(reading, depth);
    for (size_t way = 0; *reading->next && strchr("&,|", *reading->next);) {
        bool is_or = *reading->next++ == '|';
        bool term = holds_term(reading, depth);
        way += is_or;
        if (!picks_way)
            holds = is_or ? holds || term : holds && term;
        else if (way == reading->way)
            holds = term && (is_or || holds);
    }
    return holds;
}

bool constraint_holds(const char *constraint, size_t way, const struct pool *pool)
{
    return holds_group(&(struct reading){constraint, way, pool}, 0, false);
}

bool constraint_can_hold(const char *constraint, const struct pool *pool)
{
    size_t ways = constraint_ways(constraint);
    for (size_t way = 0; way < ways; way++)
        if (constraint_holds(constraint, way, pool))
            return true;
    return false;
}
