#include "workloads/streams/stream.h"

#include "workloads/traces/trace.h"

static const char *const OWN_KEYS[] = {"count",   "for",      "arrivals", "jobs",  "trace",
                                       "format",  "compress", "delay",    "dates", "decimal",
                                       "columns", "timezone", "override", "from",  "to"};

static const struct value_type COUNT = {"count", "500", .quantity = QUANTITY_COUNT};
static const struct value_type PERIOD = {"for", "7d", QUANTITY_DURATION, .positive = true};
static const struct value_type COMPRESS = {"compress", "2", QUANTITY_FACTOR, .positive = true};
static const struct value_type DELAY = {"delay", "1d", .quantity = QUANTITY_DURATION};

bool stream_has_key(const char *key)
{
    return names_find(NAMES(OWN_KEYS), key) != NO_INDEX ||
           names_find(NAMES(FIELDS), key) != NO_INDEX;
}

static bool check_keys(const struct doc *map, struct error *error)
{
    const char *keys[LENGTH(OWN_KEYS) + FIELD_COUNT];
    memcpy(keys, OWN_KEYS, sizeof OWN_KEYS);
    for (size_t field = 0; field < FIELD_COUNT; field++)
        keys[LENGTH(OWN_KEYS) + field] = FIELDS[field].name;
    return doc_check_keys(map, NAMES(keys), "stream key", error);
}

static bool check_combination(const struct doc *map, struct error *error)
{
    static const char *const CLASHES[][2] = {{"trace", "jobs"},
                                             {"trace", "count"},
                                             {"trace", "for"},
                                             {"jobs", "count"},
                                             {"jobs", "for"}};
    static const char *const NEEDS[][2] = {
        {"format", "trace"},   {"dates", "trace"}, {"decimal", "trace"}, {"columns", "trace"},
        {"timezone", "trace"}, {"from", "trace"},  {"to", "trace"},      {"for", "arrivals"}};
    for (size_t index = 0; index < LENGTH(CLASHES); index++) {
        const struct doc *second = doc_get(map, CLASHES[index][1]);
        if (second && doc_get(map, CLASHES[index][0]))
            return fail_at(error, second->origin,
                           "`%s` does not go with `%s`; remove one, or make two streams",
                           CLASHES[index][1], CLASHES[index][0]);
    }
    for (size_t index = 0; index < LENGTH(NEEDS); index++) {
        const struct doc *first = doc_get(map, NEEDS[index][0]);
        if (first && !doc_get(map, NEEDS[index][1]))
            return fail_at(error, first->origin, "`%s` needs `%s` beside it", NEEDS[index][0],
                           NEEDS[index][1]);
    }
    return true;
}

// Leaves `index` alone if the key is missing.
static bool read_option(const struct doc *map, const char *key, struct names options,
                        uint32_t *index, struct error *error)
{
    const struct doc *doc = doc_get(map, key);
    return !doc || (*index = doc_choose(doc, options, key, error)) != NO_INDEX;
}

static bool read_notation(struct notation *notation, const struct doc *map, struct error *error)
{
    static const struct {
        const char *name;
        enum date_order order;
        enum plain_times plain_times;
    } DATES[] = {
        {"day-first", .order = DATE_DAY_FIRST},
        {"month-first", .order = DATE_MONTH_FIRST},
        {"numbers", .plain_times = PLAIN_TIMES_ARE_DATES},
        {"none", .plain_times = PLAIN_TIMES_ARE_SECONDS},
    };
    static const char *const MARKS[] = {"point", "comma"};
    uint32_t dates = NO_INDEX;
    uint32_t mark = NO_INDEX;
    if (!read_option(map, "dates", NAMES(DATES), &dates, error) ||
        !read_option(map, "decimal", NAMES(MARKS), &mark, error))
        return false;
    if (dates != NO_INDEX) {
        notation->dates = DATES[dates].order;
        notation->plain_times = DATES[dates].plain_times;
    }
    if (mark != NO_INDEX)
        notation->decimal_mark = ".,"[mark];

    const struct doc *zone = doc_get(map, "timezone");
    if (!zone)
        return true;
    if (!doc_expect(zone, DOC_TEXT, "timezone", "Europe/Berlin", error))
        return false;
    notation->zone = time_zone_find(zone->text);
    return notation->zone ||
           fail_at(error, zone->origin,
                   "timezone: this machine knows no zone '%.80s'; write a name such as "
                   "Europe/Berlin or UTC, and check that the package tzdata is installed",
                   zone->text);
}

static bool read_bound(struct bound *bound, const struct doc *map, const char *key,
                       const struct notation *notation, struct error *error)
{
    const struct doc *doc = doc_get(map, key);
    if (!doc)
        return true;
    if (!doc_expect(doc, DOC_TEXT, key, "2026-03-01", error))
        return false;
    bound->origin = doc->origin;
    bound->is_date =
        date_parse_in(doc->text, notation->dates, notation->zone, &bound->time) == DATE_READ;
    return bound->is_date || quantity_parse(QUANTITY_DURATION, doc->text, &bound->time, error) ||
           fail_at(error, doc->origin,
                   "%s: '%.80s' is neither a date like 2026-03-01 nor a time like 7d", key,
                   doc->text);
}

static bool read_trace(struct stream *stream, const struct doc *map, struct arena *arena,
                       struct error *error)
{
    const struct doc *trace = doc_get(map, "trace");
    if (!doc_expect(trace, DOC_TEXT, "trace", "jobs.csv", error) ||
        !read_option(map, "format", trace_formats(), &stream->format, error) ||
        !read_notation(&stream->notation, map, error) ||
        !read_bound(&stream->from, map, "from", &stream->notation, error) ||
        !read_bound(&stream->to, map, "to", &stream->notation, error))
        return false;
    if (doc_get(map, "columns") &&
        !(stream->columns = column_map_read(doc_get(map, "columns"), arena, error)))
        return false;
    stream->trace = doc_path(trace, arena);
    stream->trace_origin = trace->origin;
    return true;
}

static bool read_jobs(struct stream *stream, const struct doc *list, struct arena *arena,
                      struct error *error)
{
    if (!doc_expect(list, DOC_LIST, "jobs", "[{runtime: 1h, gpus: 1}]", error))
        return false;
    struct job_spec *jobs = arena_zeroed(arena, list->count, sizeof *jobs);
    stream->jobs = jobs;
    stream->job_count = list->count;
    for (size_t index = 0; index < list->count; index++)
        if (!job_spec_read(&jobs[index], list->items[index].value, arena, error))
            return false;
    return true;
}

static bool read_extent(struct stream *stream, const struct doc *map, struct arena *arena,
                        struct error *error)
{
    const struct doc *count = doc_get(map, COUNT.name);
    const struct doc *period = doc_get(map, PERIOD.name);
    stream->has_count = count;
    stream->has_period = period;
    if ((count && !distribution_read(&stream->count, &COUNT, count, arena, error)) ||
        (period && !distribution_read(&stream->period, &PERIOD, period, arena, error)))
        return false;
    const struct arrivals *arrivals = &stream->arrivals;
    if (!count && !(arrivals->repeats ? stream->has_period : arrivals->has_size))
        return fail_at(error, stream->origin,
                       "stream '%s' does not say how many jobs it has; give it `count`, `for` "
                       "with repeating arrivals, `jobs` or `trace`",
                       stream->name);
    return true;
}

bool stream_read(struct stream *stream, const struct doc_item *item, struct arena *arena,
                 struct error *error)
{
    const struct doc *map = item->value;
    *stream = (struct stream){.name = item->key,
                              .origin = item->origin,
                              .keys = map,
                              .format = NO_INDEX,
                              .compress.constant = {MILLION}};
    if (!doc_expect(map, DOC_MAP, item->key, "{count: 100, runtime: 10m}", error) ||
        !check_keys(map, error) || !check_combination(map, error) ||
        !pattern_read(&stream->pattern, map, arena, error) ||
        !arrivals_read(&stream->arrivals, doc_get(map, "arrivals"), arena, error))
        return false;
    const struct doc *compress = doc_get(map, COMPRESS.name);
    const struct doc *delay = doc_get(map, DELAY.name);
    if ((compress && !distribution_read(&stream->compress, &COMPRESS, compress, arena, error)) ||
        (delay && !distribution_read(&stream->delay, &DELAY, delay, arena, error)))
        return false;
    const struct doc *jobs = doc_get(map, "jobs");
    if (!jobs && !doc_get(map, "trace"))
        return read_extent(stream, map, arena, error);
    if (stream->arrivals.kind == ARRIVE_BURST && !stream->arrivals.has_size)
        return fail_at(error, stream->arrivals.origin, "here a burst needs a `size`, such as 200");
    return jobs ? read_jobs(stream, jobs, arena, error) : read_trace(stream, map, arena, error);
}
