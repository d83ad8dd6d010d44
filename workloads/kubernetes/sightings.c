#include "workloads/kubernetes/sightings.h"

#include "base/util/memory.h"
#include "base/util/numbers.h"
#include "base/util/units.h"

void sightings_add(struct sightings *sightings, const struct kube_object *object, uint32_t number,
                   const char *namespace, int64_t date)
{
    while (sightings->lists.count <= object->list)
        array_push(&sightings->lists, (struct sighted_list){0});

    struct sighted_list *list = &sightings->lists.items[object->list];
    list->date = max_i64(list->date, date);
    list->namespace = !list->has_objects || list->namespace == namespace ? namespace : NULL;
    list->has_objects = true;

    if (number == sightings->namespaces.count)
        array_push(&sightings->namespaces, namespace);
    array_push(&sightings->all, ((struct sighting){.object = number, .list = object->list}));
}

// Of two lists with one date, the later in the files is the later dump.
static int compare_lists(const struct sighting *a, const struct sighting *b)
{
    if (a->list_date != b->list_date)
        return compare_i64(a->list_date, b->list_date);
    return compare_i64(a->list, b->list);
}

static int compare_sightings(const void *first, const void *second)
{
    const struct sighting *a = first;
    const struct sighting *b = second;
    return a->object != b->object ? compare_i64(a->object, b->object) : compare_lists(a, b);
}

static void sort_sightings(struct sightings *sightings)
{
    for (size_t index = 0; index < sightings->all.count; index++) {
        struct sighting *sighting = &sightings->all.items[index];
        sighting->list_date = sightings->lists.items[sighting->list].date;
    }
    if (sightings->all.count > 0)
        qsort(sightings->all.items, sightings->all.count, sizeof(struct sighting),
              compare_sightings);
}

// For each list, the next that has one of its objects; or NO_INDEX. The caller frees that.
static uint32_t *find_next_lists(const struct sightings *sightings)
{
    uint32_t *next = memory_zeroed(sightings->lists.count + 1, sizeof *next);
    for (size_t list = 0; list < sightings->lists.count; list++)
        next[list] = NO_INDEX;

    for (size_t index = 1; index < sightings->all.count; index++) {
        const struct sighting *earlier = &sightings->all.items[index - 1];
        const struct sighting *later = &sightings->all.items[index];
        if (earlier->object != later->object || earlier->list == later->list)
            continue;

        uint32_t *known = &next[earlier->list];
        if (*known == NO_INDEX || later->list_date < sightings->lists.items[*known].date)
            *known = later->list;
    }
    return next;
}

// A dump of one namespace says nothing of the others.
static bool would_have(const struct sighted_list *list, const char *namespace)
{
    return !list->namespace || list->namespace == namespace;
}

int64_t *sightings_find_deleted(struct sightings *sightings)
{
    sort_sightings(sightings);
    uint32_t *next_lists = find_next_lists(sightings);

    // An object's last sighting overwrites its others.
    int64_t *last_seen = memory_zeroed(sightings->namespaces.count + 1, sizeof *last_seen);
    for (size_t index = 0; index < sightings->all.count; index++) {
        const struct sighting *sighting = &sightings->all.items[index];
        const char *namespace = sightings->namespaces.items[sighting->object];
        uint32_t next = next_lists[sighting->list];
        bool is_deleted = next != NO_INDEX && would_have(&sightings->lists.items[next], namespace);
        last_seen[sighting->object] = is_deleted ? sighting->list_date : NEVER;
    }

    free(next_lists);
    return last_seen;
}

void sightings_free(struct sightings *sightings)
{
    array_free(&sightings->all);
    array_free(&sightings->lists);
    array_free(&sightings->namespaces);
}
