// Reads a stream's keys from a scenario. It is apart from streams/stream.h because it needs the
// names of the trace formats, whose readers in turn need that header.
#include "workloads/streams/stream.h"

#include "workloads/traces/trace.h"

// A stream takes these, and every job field.
static const char *const OWN_KEYS[] = {
    "count",    "for",   "arrivals", "jobs",     "trace",   "format",
    "compress", "delay", "dates",    "decimal",  "columns", "timezone",
    "override", "from",  "to",       "encoding", "load",    "resample",
};

struct key_pair {
    const char *key;
    const char *other;
};

// A key that must not stand beside the other.
static const struct key_pair CLASHES[] = {
    {"jobs", .other = "trace"}, {"count", .other = "trace"}, {"for", .other = "trace"},
    {"count", .other = "jobs"}, {"for", .other = "jobs"},
};

// A key that means nothing without the other.
static const struct key_pair NEEDS[] = {
    {"format", .other = "trace"},  {"dates", .other = "trace"},    {"decimal", .other = "trace"},
    {"columns", .other = "trace"}, {"timezone", .other = "trace"}, {"encoding", .other = "trace"},
    {"from", .other = "trace"},    {"to", .other = "trace"},       {"for", .other = "arrivals"},
};

static const struct value_type COUNT = {"count", .example = "500", .quantity = QUANTITY_COUNT};
static const struct value_type PERIOD = {"for", .example = "7d", .quantity = QUANTITY_DURATION,
                                         .positive = true};
static const struct value_type COMPRESS = {"compress", .example = "2", .quantity = QUANTITY_FACTOR,
                                           .positive = true};
static const struct value_type DELAY = {"delay", .example = "1d", .quantity = QUANTITY_DURATION};
static const struct value_type LOAD = {"load", .example = "1.3", .quantity = QUANTITY_FACTOR,
                                       .positive = true};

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
    for (size_t index = 0; index < LENGTH(CLASHES); index++) {
        struct key_pair pair = CLASHES[index];
        const struct doc *doc = doc_get(map, pair.key);
        if (doc && doc_get(map, pair.other))
            return fail_at(error, doc->origin,
                           "`%s` does not go with `%s`; remove one, or make two streams", pair.key,
                           pair.other);
    }

    for (size_t index = 0; index < LENGTH(NEEDS); index++) {
        struct key_pair pair = NEEDS[index];
        const struct doc *doc = doc_get(map, pair.key);
        if (doc && !doc_get(map, pair.other))
            return fail_at(error, doc->origin, "`%s` needs `%s` beside it", pair.key, pair.other);
    }
    return true;
}

// Sets `choice` to the row of `choices` that the key names, or to NO_INDEX if the key is missing.
static bool read_choice(const struct doc *map, const char *key, struct names choices,
                        uint32_t *choice, struct error *error)
{
    *choice = NO_INDEX;
    const struct doc *doc = doc_get(map, key);
    if (!doc)
        return true;

    *choice = doc_choose(doc, choices, key, error);
    return *choice != NO_INDEX;
}

static bool read_date_style(struct notation *notation, const struct doc *map, struct error *error)
{
    static const struct {
        const char *name;
        enum date_order order;
        enum plain_times plain_times;
    } STYLES[] = {
        {"day-first", .order = DATE_DAY_FIRST},
        {"month-first", .order = DATE_MONTH_FIRST},
        {"numbers", .plain_times = PLAIN_TIMES_ARE_DATES},
        {"none", .plain_times = PLAIN_TIMES_ARE_SECONDS},
    };

    uint32_t style;
    if (!read_choice(map, "dates", NAMES(STYLES), &style, error))
        return false;
    if (style != NO_INDEX) {
        notation->dates = STYLES[style].order;
        notation->plain_times = STYLES[style].plain_times;
    }
    return true;
}

static bool read_decimal_mark(struct notation *notation, const struct doc *map, struct error *error)
{
    static const struct {
        const char *name;
        char mark;
    } MARKS[] = {{"point", .mark = '.'}, {"comma", .mark = ','}};

    uint32_t choice;
    if (!read_choice(map, "decimal", NAMES(MARKS), &choice, error))
        return false;
    if (choice != NO_INDEX)
        notation->decimal_mark = MARKS[choice].mark;
    return true;
}

static bool read_time_zone(struct notation *notation, const struct doc *map, struct error *error)
{
    const struct doc *doc = doc_get(map, "timezone");
    if (!doc)
        return true;
    if (!doc_expect(doc, DOC_TEXT, "timezone", "Europe/Berlin", error))
        return false;

    notation->zone = time_zone_find(doc->text);
    if (!notation->zone)
        return fail_at(error, doc->origin,
                       "timezone: this machine knows no zone '%.80s'; write a name such as "
                       "Europe/Berlin or UTC, and check that the package tzdata is installed",
                       doc->text);
    return true;
}

static bool read_encoding(struct stream *stream, const struct doc *map, struct error *error)
{
    const struct doc *doc = doc_get(map, "encoding");
    if (!doc)
        return true;
    if (!doc_expect(doc, DOC_TEXT, "encoding", "windows-1252", error))
        return false;

    if (!text_knows_encoding(doc->text))
        return fail_at(error, doc->origin,
                       "encoding: this machine knows no encoding '%.80s'; write a name that "
                       "`iconv -l` lists, such as windows-1252, iso-8859-2 or shift_jis",
                       doc->text);
    stream->encoding = doc->text;
    return true;
}

static bool read_period_bound(struct period_bound *bound, const struct doc *map, const char *key,
                              const struct notation *notation, struct error *error)
{
    const struct doc *doc = doc_get(map, key);
    if (!doc)
        return true;
    if (!doc_expect(doc, DOC_TEXT, key, "2026-03-01", error))
        return false;

    bound->is_given = true;
    bound->origin = doc->origin;
    if (date_parse_in(doc->text, notation->dates, notation->zone, &bound->time) == DATE_READ) {
        bound->is_date = true;
        return true;
    }
    if (!quantity_parse(QUANTITY_DURATION, doc->text, &bound->time, error))
        return fail_at(error, doc->origin,
                       "%s: '%.80s' is neither a date like 2026-03-01 nor a time like 7d", key,
                       doc->text);
    return true;
}

// Reads the keys that say how the trace's file is written.
static bool read_file_keys(struct stream *stream, const struct doc *map, struct error *error)
{
    if (!read_choice(map, "format", trace_formats(), &stream->format, error))
        return false;
    if (!read_encoding(stream, map, error))
        return false;
    if (!read_date_style(&stream->notation, map, error))
        return false;
    if (!read_decimal_mark(&stream->notation, map, error))
        return false;
    return read_time_zone(&stream->notation, map, error);
}

static bool read_trace_keys(struct stream *stream, const struct doc *map, struct arena *arena,
                            struct error *error)
{
    const struct doc *trace = doc_get(map, "trace");
    if (!doc_expect(trace, DOC_TEXT, "trace", "jobs.csv", error))
        return false;
    stream->trace = doc_path(trace, arena);
    stream->trace_origin = trace->origin;

    if (!read_file_keys(stream, map, error))
        return false;
    if (!read_period_bound(&stream->from, map, "from", &stream->notation, error))
        return false;
    if (!read_period_bound(&stream->to, map, "to", &stream->notation, error))
        return false;

    const struct doc *columns = doc_get(map, "columns");
    if (!columns)
        return true;
    stream->columns = column_map_read(columns, arena, error);
    return stream->columns != NULL;
}

static bool read_job_list(struct stream *stream, const struct doc *list, struct arena *arena,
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

// Reads how many jobs a generated stream has, or for how long they arrive.
static bool read_extent(struct stream *stream, const struct doc *map, struct arena *arena,
                        struct error *error)
{
    stream->has_count = doc_get(map, COUNT.name) != NULL;
    stream->has_period = doc_get(map, PERIOD.name) != NULL;
    if (!distribution_read_if_given(&stream->count, &COUNT, map, arena, error))
        return false;
    if (!distribution_read_if_given(&stream->period, &PERIOD, map, arena, error))
        return false;

    const struct arrivals *arrivals = &stream->arrivals;
    bool arrivals_end = arrivals->repeats ? stream->has_period : arrivals->has_size;
    if (!stream->has_count && !arrivals_end)
        return fail_at(error, stream->origin,
                       "stream '%s' does not say how many jobs it has; give it `count`, `for` "
                       "with repeating arrivals, `jobs` or `trace`",
                       stream->name);
    return true;
}

static bool read_resample(struct stream *stream, const struct doc *map, struct error *error)
{
    static const char *const ANSWERS[] = {"false", "true"};

    uint32_t answer;
    if (!read_choice(map, "resample", NAMES(ANSWERS), &answer, error))
        return false;
    stream->resamples = answer != NO_INDEX && answer != 0;

    if (stream->resamples && !doc_get(map, "trace") && !doc_get(map, "jobs"))
        return fail_at(error, doc_get(map, "resample")->origin,
                       "`resample` is for a `trace` or a list of `jobs`; remove it, as each "
                       "replication of a generated stream is drawn afresh anyway");
    return true;
}

// Reads the keys that every kind of stream takes.
static bool read_common_keys(struct stream *stream, const struct doc *map, struct arena *arena,
                             struct error *error)
{
    if (!stream_fields_read(&stream->fields, map, arena, error))
        return false;
    if (!arrivals_read(&stream->arrivals, doc_get(map, "arrivals"), arena, error))
        return false;
    if (!distribution_read_if_given(&stream->compress, &COMPRESS, map, arena, error))
        return false;
    if (!value_read_key(&LOAD, map, &stream->load, error))
        return false;
    if (!read_resample(stream, map, error))
        return false;
    return distribution_read_if_given(&stream->delay, &DELAY, map, arena, error);
}

bool stream_read(struct stream *stream, const struct doc_item *item, struct arena *arena,
                 struct error *error)
{
    const struct doc *map = item->value;
    *stream = (struct stream){
        .name = item->key,
        .origin = item->origin,
        .keys = map,
        .format = NO_INDEX,
        .compress.constant.number = MILLION,
        .load = MILLION,
    };

    if (!doc_expect(map, DOC_MAP, item->key, "{count: 100, runtime: 10m}", error))
        return false;
    if (!check_keys(map, error))
        return false;
    if (!check_combination(map, error))
        return false;
    if (!read_common_keys(stream, map, arena, error))
        return false;

    const struct doc *jobs = doc_get(map, "jobs");
    if (!jobs && !doc_get(map, "trace"))
        return read_extent(stream, map, arena, error);

    if (stream->arrivals.kind == ARRIVE_BURST && !stream->arrivals.has_size)
        return fail_at(error, stream->arrivals.origin, "here a burst needs a `size`, such as 200");
    if (jobs)
        return read_job_list(stream, jobs, arena, error);
    return read_trace_keys(stream, map, arena, error);
}
