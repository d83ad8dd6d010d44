#include "sim/scenario/calendar.h"

#include <string.h>

#include "base/util/date.h"
#include "sim/scenario/doc_edit.h"
#include "sim/scenario/shorthand.h"

enum { MAX_PATH_KEYS = 5 };

// The paths at which a scenario may have a date. A star stands for any key of a map or any item of
// a list. Each path ends with NULL.
static const char *const DATE_PATHS[][MAX_PATH_KEYS + 1] = {
    {"until"},
    {"warmup"},
    {"workload", "*", "submit"},
    {"workload", "*", "cancel"},
    {"workload", "*", "jobs", "*", "submit"},
    {"workload", "*", "jobs", "*", "cancel"},
    {"cluster", "*", "outages", "*", "at"},
};

// Maintenance may recur, and so its first dates may lie before the start.
static const char *const MAINTENANCE_PATHS[][MAX_PATH_KEYS + 1] = {
    {"cluster", "*", "maintenance", "*", "at"},
    {"cluster", "*", "maintenance", "*", "until"},
};

static const struct time_zone *first_time_zone(const struct calendar *calendar)
{
    for (size_t index = 0; index < calendar->stream_count; index++) {
        const struct doc *zone = doc_get(calendar->streams[index].value, "timezone");
        if (zone && zone->kind == DOC_TEXT)
            return time_zone_find(zone->text);
    }
    return NULL;
}

static bool has_daily_arrivals(const struct calendar *calendar)
{
    for (size_t index = 0; index < calendar->stream_count; index++) {
        const struct doc *arrivals = doc_get(calendar->streams[index].value, "arrivals");
        if (doc_get(arrivals, "daily"))
            return true;
    }
    return false;
}

bool calendar_trace_streams(const struct calendar *calendar, struct mix *mix, struct error *error)
{
    struct arena *arena = calendar->arena;
    struct stream *streams = arena_zeroed(arena, calendar->stream_count + 1, sizeof *streams);
    *mix = (struct mix){.streams = streams, .start = NEVER};

    for (size_t index = 0; index < calendar->stream_count; index++) {
        struct doc_item item = calendar->streams[index];
        if (!doc_get(item.value, "trace"))
            continue;

        // These two keys may be dates themselves, which cannot be read until the start is known.
        item.value = doc_with(arena, item.value, "submit", NULL);
        item.value = doc_with(arena, item.value, "cancel", NULL);
        if (!stream_read(&streams[mix->count], &item, arena, error))
            return false;
        mix->count++;
    }
    return true;
}

// The traces are read for an empty cluster, which is enough to learn their dates.
bool calendar_seek_start(struct calendar *calendar, struct error *error)
{
    if (calendar->start != NEVER)
        return true;

    struct mix mix;
    if (!calendar_trace_streams(calendar, &mix, error))
        return false;

    // The traces are kept, because one may be a pipe, which the run could not read a second time.
    struct cluster no_cluster = {0};
    struct mix_options draw = {
        .growth = 1, .submit_context.cluster = &no_cluster, .keeps_traces = true};
    struct workload workload = {0};
    bool ok = mix_build(&mix, draw, calendar->files, &workload, NULL, error);

    if (workload.epoch)
        calendar->start = workload.epoch;
    workload_free(&workload);
    return ok;
}

static bool parse_date(const struct calendar *calendar, const char *text, int64_t *date)
{
    return date_parse_in(text, DATE_ORDER_UNKNOWN, calendar->zone, date) == DATE_READ;
}

int64_t calendar_date(const struct calendar *calendar, const char *text)
{
    int64_t date;
    return text && parse_date(calendar, text, &date) ? date : NEVER;
}

static bool read_start(struct calendar *calendar, const struct doc *start, struct error *error)
{
    if (!doc_expect(start, DOC_TEXT, "start", "2026-03-01", error))
        return false;
    if (!parse_date(calendar, start->text, &calendar->start))
        return fail_at(error, start->origin, "start: '%.80s' is not a date like 2026-03-01 09:00",
                       start->text);
    return true;
}

static bool require_start(struct calendar *calendar, const struct doc *date, struct error *error)
{
    if (!calendar_seek_start(calendar, error))
        return false;
    if (calendar->start == NEVER)
        return fail_at(error, date->origin,
                       "'%.80s' is a date, so the scenario needs a `start` or a trace with dates",
                       date->text);
    return true;
}

// Replaces a date by the seconds since the start. Any other value is left to the key's own reader.
static bool resolve_date(struct calendar *calendar, const struct doc **doc, bool may_be_early,
                         struct error *error)
{
    const struct doc *written = *doc;
    int64_t date;
    if (written->kind != DOC_TEXT || !parse_date(calendar, written->text, &date))
        return true;

    if (!require_start(calendar, written, error))
        return false;
    if (date < calendar->start && !may_be_early)
        return fail_at(error, written->origin, "'%.80s' is before the scenario's start, %s",
                       written->text, date_phrase(calendar->start, calendar->zone).text);

    const char *seconds = arena_format(calendar->arena, "%s%s", date < calendar->start ? "-" : "",
                                       exact_seconds(llabs(date - calendar->start)).text);
    *doc = doc_text(calendar->arena, seconds, written->origin);
    return true;
}

static bool item_matches(const struct doc_item *item, const char *path_key)
{
    if (strcmp(path_key, "*") == 0)
        return true;
    return item->key && strcmp(item->key, path_key) == 0;
}

// Resolves every date that `path` leads to from `*doc`. Only the parts that change are copied.
static bool resolve_dates_at(struct calendar *calendar, const struct doc **doc,
                             const char *const *path, bool may_be_early, struct error *error)
{
    const struct doc *parent = *doc;
    if (!parent)
        return true;
    if (!path[0])
        return resolve_date(calendar, doc, may_be_early, error);

    struct doc_item *edited = NULL;
    for (size_t index = 0; index < parent->count; index++) {
        const struct doc_item *item = &parent->items[index];
        if (!item_matches(item, path[0]))
            continue;

        const struct doc *child = item->value;
        if (!resolve_dates_at(calendar, &child, path + 1, may_be_early, error))
            return false;
        if (child == item->value)
            continue;

        if (!edited)
            edited = doc_edit_items(doc, calendar->arena);
        edited[index].value = child;
    }
    return true;
}

// Without a `from`, only the snapshot's jobs tell its moment.
static bool start_at_snapshot(struct calendar *calendar, const struct doc_item *snapshot,
                              struct error *error)
{
    const struct doc *from = doc_get(snapshot->value, "from");
    if (from && from->kind == DOC_TEXT)
        calendar->start = calendar_date(calendar, from->text);

    struct calendar alone = *calendar;
    alone.streams = snapshot;
    alone.stream_count = 1;
    if (!calendar_seek_start(&alone, error))
        return false;

    calendar->start = alone.start;
    return true;
}

bool calendar_open(struct calendar *calendar, const struct doc *root, struct file_cache *files,
                   struct arena *arena, struct error *error)
{
    *calendar = (struct calendar){.start = NEVER, .files = files, .arena = arena};
    const struct doc *streams = shorthand_expand_workload(doc_get(root, "workload"), arena);
    if (streams && streams->kind == DOC_MAP) {
        calendar->streams = streams->items;
        calendar->stream_count = streams->count;
    }
    calendar->zone = first_time_zone(calendar);

    const struct doc_item *snapshot = shorthand_find_snapshot(streams);
    calendar->starts_from_snapshot = snapshot != NULL;

    const struct doc *start = doc_get(root, "start");
    if (start)
        return read_start(calendar, start, error);
    if (snapshot)
        return start_at_snapshot(calendar, snapshot, error);
    return !has_daily_arrivals(calendar) || calendar_seek_start(calendar, error);
}

bool calendar_resolve(struct calendar *calendar, const struct doc **root, struct error *error)
{
    for (size_t index = 0; index < LENGTH(DATE_PATHS); index++)
        if (!resolve_dates_at(calendar, root, DATE_PATHS[index], false, error))
            return false;
    for (size_t index = 0; index < LENGTH(MAINTENANCE_PATHS); index++)
        if (!resolve_dates_at(calendar, root, MAINTENANCE_PATHS[index], true, error))
            return false;
    return true;
}

bool calendar_resolve_window(struct calendar *calendar, const struct doc **map, struct error *error)
{
    static const char *const AT[] = {"at", NULL};
    static const char *const UNTIL[] = {"until", NULL};
    return resolve_dates_at(calendar, map, AT, true, error) &&
           resolve_dates_at(calendar, map, UNTIL, true, error);
}
