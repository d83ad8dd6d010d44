#include "workloads/kubernetes/listings.h"

#include "base/util/memory.h"
#include "base/util/numbers.h"
#include "base/util/sort.h"
#include "base/util/units.h"

void listings_add(struct listings *listings, const struct kube_object *object, uint32_t number,
                  const char *namespace, int64_t date)
{
    while (listings->lists.count <= object->list)
        array_push(&listings->lists, (struct object_list){0});

    struct object_list *list = &listings->lists.items[object->list];
    list->date = max_i64(list->date, date);
    list->namespace = !list->has_objects || list->namespace == namespace ? namespace : NULL;
    list->has_objects = true;

    if (number == listings->namespaces.count)
        array_push(&listings->namespaces, namespace);
    array_push(&listings->all, ((struct listing){.object = number, .list = object->list}));
}

// Of two lists with one date, the later in the files is the later dump.
static int compare_lists(const struct listing *a, const struct listing *b)
{
    if (a->list_date != b->list_date)
        return compare_i64(a->list_date, b->list_date);
    return compare_i64(a->list, b->list);
}

static int compare_listings(const void *first, const void *second)
{
    const struct listing *a = first;
    const struct listing *b = second;
    return a->object != b->object ? compare_i64(a->object, b->object) : compare_lists(a, b);
}

static void sort_listings(struct listings *listings)
{
    for (size_t index = 0; index < listings->all.count; index++) {
        struct listing *listing = &listings->all.items[index];
        listing->list_date = listings->lists.items[listing->list].date;
    }
    array_sort(&listings->all, compare_listings);
}

// For each list, the next that has one of its objects; or NO_INDEX. The caller frees that.
static uint32_t *find_next_lists(const struct listings *listings)
{
    uint32_t *next = memory_zeroed(listings->lists.count + 1, sizeof *next);
    for (size_t list = 0; list < listings->lists.count; list++)
        next[list] = NO_INDEX;

    for (size_t index = 1; index < listings->all.count; index++) {
        const struct listing *earlier = &listings->all.items[index - 1];
        const struct listing *later = &listings->all.items[index];
        if (earlier->object != later->object || earlier->list == later->list)
            continue;

        uint32_t *known = &next[earlier->list];
        if (*known == NO_INDEX || later->list_date < listings->lists.items[*known].date)
            *known = later->list;
    }
    return next;
}

// A dump of one namespace says nothing of the others.
static bool would_have(const struct object_list *list, const char *namespace)
{
    return !list->namespace || list->namespace == namespace;
}

int64_t *listings_find_deleted(struct listings *listings)
{
    sort_listings(listings);
    uint32_t *next_lists = find_next_lists(listings);

    // An object's last listing overwrites its others.
    int64_t *last_seen = memory_zeroed(listings->namespaces.count + 1, sizeof *last_seen);
    for (size_t index = 0; index < listings->all.count; index++) {
        const struct listing *listing = &listings->all.items[index];
        const char *namespace = listings->namespaces.items[listing->object];
        uint32_t next = next_lists[listing->list];
        bool is_deleted = next != NO_INDEX && would_have(&listings->lists.items[next], namespace);
        last_seen[listing->object] = is_deleted ? listing->list_date : NEVER;
    }

    free(next_lists);
    return last_seen;
}

void listings_free(struct listings *listings)
{
    array_free(&listings->all);
    array_free(&listings->lists);
    array_free(&listings->namespaces);
}
