#include "scheduler/lifecycle/namesakes.h"

#include <search.h>
#include <stdlib.h>
#include <string.h>

#include "base/util/memory.h"

// The entries that have their turn come first.
struct namesake_group {
    char *key;
    TAILQ_HEAD(namesake_list, namesake) entries;
};

struct namesake *namesake_create(const char *user, const char *name, uint64_t array)
{
    struct namesake *namesake = memory_zeroed(1, sizeof *namesake);
    namesake->key = memory_format("%zu %s%s", strlen(user), user, name ? name : "");
    namesake->array = array;
    return namesake;
}

void namesake_destroy(struct namesake *namesake)
{
    if (!namesake)
        return;

    free(namesake->key);
    free(namesake);
}

static int by_key(const void *left, const void *right)
{
    const struct namesake_group *a = left;
    const struct namesake_group *b = right;
    return strcmp(a->key, b->key);
}

static struct namesake_group *group_for(struct namesakes *namesakes, char *key)
{
    struct namesake_group wanted = {.key = key};
    void *found = tfind(&wanted, &namesakes->groups, by_key);
    if (found)
        return *(struct namesake_group **)found;

    struct namesake_group *group = memory_zeroed(1, sizeof *group);
    group->key = memory_text(key);
    TAILQ_INIT(&group->entries);
    memory_checked(tsearch(group, &namesakes->groups, by_key));
    return group;
}

static bool are_of_one_array(const struct namesake *a, const struct namesake *b)
{
    return a->array != 0 && a->array == b->array;
}

void namesakes_join(struct namesakes *namesakes, struct namesake *namesake,
                    struct lifecycle_job *job)
{
    struct namesake_group *group = group_for(namesakes, namesake->key);
    const struct namesake *last = TAILQ_LAST(&group->entries, namesake_list);

    namesake->job = job;
    namesake->group = group;
    namesake->has_turn = !last || (last->has_turn && are_of_one_array(last, namesake));
    TAILQ_INSERT_TAIL(&group->entries, namesake, link);
}

struct namesake *namesakes_leave(struct namesakes *namesakes, struct namesake *namesake)
{
    struct namesake_group *group = namesake->group;
    if (!group)
        return NULL;
    TAILQ_REMOVE(&group->entries, namesake, link);
    namesake->group = NULL;

    struct namesake *first = TAILQ_FIRST(&group->entries);
    if (first)
        return first->has_turn ? NULL : first;

    tdelete(group, &namesakes->groups, by_key);
    free(group->key);
    free(group);
    return NULL;
}

struct namesake *namesake_take_turn(struct namesake *namesake)
{
    namesake->has_turn = true;

    struct namesake *next = TAILQ_NEXT(namesake, link);
    if (next && are_of_one_array(namesake, next))
        return next;
    return NULL;
}
