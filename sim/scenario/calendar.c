#include "sim/scenario/calendar.h"

#include "base/util/date.h"
#include "sim/scenario/source.h"

struct calendar {
    const struct doc *streams;    // or NULL
    const struct time_zone *zone; // of the first stream that names one
    int64_t start;
    struct file_cache *file_cache;
    struct arena *arena;
};

// The places where a time may stand. A star is any key of a map, or any item of a list.
static const char *const PLACES[][6] = {
    {"until"},
    {"warmup"},
    {"workload", "*", "submit"},
    {"workload", "*", "cancel"},
    {"workload", "*", "jobs", "*", "submit"},
    {"workload", "*", "jobs", "*", "cancel"},
    {"cluster", "*", "outages", "*", "at"},
};

static const struct time_zone *first_zone(const struct doc *streams)
{
    for (size_t index = 0; streams && streams->kind == DOC_MAP && index < streams->count; index++) {
        const struct doc *zone = doc_get(streams->items[index].value, "timezone");
        if (zone && zone->kind == DOC_TEXT)
            return time_zone_find(zone->text);
    }
    return NULL;
}

static bool has_daily_rhythm(const struct doc *streams)
{
    for (size_t index = 0; streams && streams->kind == DOC_MAP && index < streams->count; index++)
        if (doc_get(doc_get(streams->items[index].value, "arrivals"), "daily"))
            return true;
    return false;
}

// Reads the traces on no cluster, which is all that it takes to learn their first date.
static bool start_with_traces(struct calendar *calendar, struct error *error)
{
    const struct doc *map = calendar->streams;
    size_t count = map && map->kind == DOC_MAP ? map->count : 0;
    struct stream *streams = arena_zeroed(calendar->arena, count + 1, sizeof *streams);
    struct mix mix = {.streams = streams, .start = NEVER};
    for (size_t index = 0; index < count; index++) {
        struct doc_item item = map->items[index];
        if (!doc_get(item.value, "trace"))
            continue;
        item.value = doc_with(calendar->arena, item.value, "submit", NULL);
        item.value = doc_with(calendar->arena, item.value, "cancel", NULL);
        if (!stream_read(&streams[mix.count++], &item, calendar->arena, error))
            return false;
    }
    struct cluster no_cluster = {0};
    // A trace may be a pipe, which cannot be read a second time for the run itself.
    struct draw draw = {.growth = 1, .submit_context.cluster = &no_cluster, .keeps_traces = true};
    struct workload workload = {0};
    bool is_built = mix_build(&mix, draw, calendar->file_cache, &workload, NULL, error);
    if (workload.epoch)
        calendar->start = workload.epoch;
    workload_free(&workload);
    return is_built;
}

static bool resolve_time(struct calendar *calendar, const struct doc **doc, struct error *error)
{
    int64_t date;
    const struct doc *written = *doc;
    if (written->kind != DOC_TEXT ||
        date_parse_in(written->text, DATE_ORDER_UNKNOWN, calendar->zone, &date) != DATE_READ)
        return true;
    if (calendar->start == NEVER && !start_with_traces(calendar, error))
        return false;
    if (calendar->start == NEVER)
        return fail_at(error, written->origin,
                       "'%.80s' is a date, so the scenario needs a `start` or a trace with dates",
                       written->text);
    if (date < calendar->start)
        return fail_at(error, written->origin, "'%.80s' is before the scenario's start, %s",
                       written->text, date_phrase(calendar->start, calendar->zone).text);
    const char *seconds = arena_text(calendar->arena, exact_seconds(date - calendar->start).text);
    *doc = doc_text(calendar->arena, seconds, written->origin);
    return true;
}

// The tree is shared, so what changes is copied.
static bool resolve_place(struct calendar *calendar, const struct doc **doc,
                          const char *const *place, struct error *error)
{
    if (!*doc)
        return true;
    if (!*place)
        return resolve_time(calendar, doc, error);
    const struct doc *parent = *doc;
    struct doc_item *items = NULL;
    for (size_t index = 0; parent->kind != DOC_TEXT && index < parent->count; index++) {
        const struct doc_item *item = &parent->items[index];
        bool is_named = parent->kind == DOC_MAP && strcmp(*place, item->key) == 0;
        const struct doc *child = item->value;
        if ((is_named || strcmp(*place, "*") == 0) &&
            !resolve_place(calendar, &child, place + 1, error))
            return false;
        if (child == item->value)
            continue;
        if (!items) {
            items = arena_copy(calendar->arena, parent->items, parent->count * sizeof *items);
            struct doc *copy = arena_copy(calendar->arena, parent, sizeof *copy);
            copy->items = items;
            *doc = copy;
        }
        items[index].value = child;
    }
    return true;
}

bool calendar_resolve(const struct doc **root, struct mix *mix, struct file_cache *file_cache,
                      struct arena *arena, struct error *error)
{
    const struct doc *workload = doc_get(*root, "workload");
    struct calendar calendar = {.start = NEVER, .file_cache = file_cache, .arena = arena};
    calendar.streams = workload ? source_streams(workload, arena) : NULL;
    calendar.zone = first_zone(calendar.streams);

    const struct doc *given = doc_get(*root, "start");
    if (given && !doc_expect(given, DOC_TEXT, "start", "2026-03-01", error))
        return false;
    if (given &&
        date_parse_in(given->text, DATE_ORDER_UNKNOWN, calendar.zone, &calendar.start) != DATE_READ)
        return fail_at(error, given->origin, "start: '%.80s' is not a date like 2026-03-01 09:00",
                       given->text);

    if (!given && has_daily_rhythm(calendar.streams) && !start_with_traces(&calendar, error))
        return false;
    for (size_t place = 0; place < LENGTH(PLACES); place++)
        if (!resolve_place(&calendar, root, PLACES[place], error))
            return false;
    mix->start = calendar.start;
    mix->zone = calendar.zone;
    return true;
}
