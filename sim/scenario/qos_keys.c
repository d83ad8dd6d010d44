#include "sim/scenario/qos_keys.h"

#include "sim/scenario/key_values.h"
#include "sim/scenario/limit_keys.h"

enum { MAX_QOS = 10000 };

static const char *const QOS_KEYS[] = {
    "priority",       "usage_factor", "preempts",       "preempt_mode",
    "grace",          "min_runtime",  "over_partition", "over_partition_time",
    "quota_priority",
};

static bool read_victim_terms(struct victim_terms *terms, const struct doc *map,
                              struct error *error)
{
    terms->has_min_runtime = doc_get(map, "min_runtime") != NULL;
    return key_read_preempt_mode(map, "preempt_mode", &terms->mode, error) &&
           key_read_duration(map, "grace", &terms->grace, error) &&
           key_read_duration(map, "min_runtime", &terms->min_runtime, error);
}

static bool read_qos(struct qos *qos, const struct doc_item *entry, struct arena *arena,
                     struct error *error)
{
    *qos = (struct qos){.name = entry->key, .usage_factor = 1};
    if (!limit_keys_read(&qos->limits, entry, HOLDER_QOS, NAMES(QOS_KEYS), arena, error))
        return false;

    const struct doc *map = entry->value;
    qos->has_quota_priority = doc_get(map, "quota_priority") != NULL;
    return key_read_priority(map, "priority", &qos->priority, error) &&
           key_read_signed(map, "quota_priority", &qos->quota_priority, error) &&
           key_read_number(map, "usage_factor", &qos->usage_factor, error) &&
           key_read_names(map, "preempts", arena, &qos->preempts, error) &&
           read_victim_terms(&qos->as_victim, map, error) &&
           key_read_flag(map, "over_partition", &qos->overrides_partition, error) &&
           key_read_flag(map, "over_partition_time", &qos->lifts_partition_time, error);
}

bool qos_check_names(const struct accounts *accounts, const char *names, const struct doc *written,
                     struct arena *arena, struct error *error)
{
    struct names known = NAMES_OF(accounts->qos, accounts->qos_count);
    for (const char *name = key_next_name(&names, arena); name;
         name = key_next_name(&names, arena)) {
        if (known.count == 0)
            return fail_at(error, written->origin,
                           "there is no QOS '%.80s'; describe it under policy.qos", name);
        if (names_choose(known, name, "QOS", error) == NO_INDEX)
            return failed_at(error, written->origin);
    }
    return true;
}

enum search_mark { NOT_SEEN, ON_PATH, LEADS_TO_NO_LOOP };

// A QOS that can be reached from `from`, and from itself, by way of `preempts`; or NULL.
static const struct qos *find_loop(const struct accounts *accounts, const struct qos *from,
                                   enum search_mark *marks, struct arena *arena)
{
    enum search_mark *mark = &marks[from - accounts->qos];
    if (*mark != NOT_SEEN)
        return *mark == ON_PATH ? from : NULL;

    *mark = ON_PATH;
    const char *names = from->preempts;
    for (const char *name = key_next_name(&names, arena); name;
         name = key_next_name(&names, arena)) {
        const struct qos *looped = find_loop(accounts, accounts_qos(accounts, name), marks, arena);
        if (looped)
            return looped;
    }
    *mark = LEADS_TO_NO_LOOP;
    return NULL;
}

static bool check_for_loops(const struct accounts *accounts, const struct doc *map,
                            struct arena *arena, struct error *error)
{
    enum search_mark *marks = arena_zeroed(arena, accounts->qos_count, sizeof *marks);
    for (size_t index = 0; index < accounts->qos_count; index++) {
        const struct qos *looped = find_loop(accounts, &accounts->qos[index], marks, arena);
        if (looped)
            return fail_at(error, doc_get(doc_get(map, looped->name), "preempts")->origin,
                           "the QOS %.80s preempts itself, directly or by way of others; take one "
                           "name out of a `preempts`",
                           looped->name);
    }
    return true;
}

bool qos_keys_read(struct accounts *accounts, const struct doc *map, struct arena *arena,
                   struct error *error)
{
    if (!map || doc_is_none(map))
        return true;
    if (!doc_expect(map, DOC_MAP, "qos", "{high: {priority: 100}}", error))
        return false;

    if (map->count > MAX_QOS)
        return fail_at(error, map->origin, "there may be at most 10,000 QOS");

    struct qos *list = arena_zeroed(arena, map->count, sizeof *list);
    accounts->qos = list;
    accounts->qos_count = map->count;
    for (size_t index = 0; index < map->count; index++)
        if (!read_qos(&list[index], &map->items[index], arena, error))
            return false;

    for (size_t index = 0; index < map->count; index++) {
        const struct doc *written = doc_get(map->items[index].value, "preempts");
        if (!qos_check_names(accounts, list[index].preempts, written, arena, error))
            return false;
    }
    return check_for_loops(accounts, map, arena, error);
}
