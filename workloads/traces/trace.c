#include "workloads/traces/trace.h"

#include "base/util/format.h"
#include "workloads/traces/unsupported.h"

struct trace_format {
    const char *name;
    trace_recogniser *recognise;
    trace_reader *read;
};

// They are tried in this order. Headroom's own CSV needs the least evidence, so it comes last.
static const struct trace_format FORMATS[] = {
    {"kubernetes", .recognise = kubernetes_recognise, .read = kubernetes_read},
    {SNAPSHOT_FORMAT, .recognise = snapshot_recognise, .read = snapshot_read},
    {"swf", .recognise = swf_recognise, .read = swf_read},
    {"alibaba", .recognise = alibaba_recognise, .read = alibaba_read},
    {"sacct-json", .recognise = sacct_json_recognise, .read = sacct_json_read},
    {"ray", .recognise = ray_jobs_recognise, .read = ray_jobs_read},
    {"philly", .recognise = philly_recognise, .read = philly_read},
    {"columns", .recognise = mapped_table_recognise, .read = mapped_table_read},
    {"sacct", .recognise = sacct_recognise, .read = sacct_read},
    {"csv", .recognise = job_table_recognise, .read = job_table_read},
};

struct names trace_formats(void)
{
    return NAMES(FORMATS);
}

// NULL if no format recognises the text.
static const struct trace_format *recognise_format(const struct text *text)
{
    for (size_t index = 0; index < LENGTH(FORMATS); index++)
        if (FORMATS[index].recognise(text))
            return &FORMATS[index];
    return NULL;
}

bool trace_is_recognised(const struct text *text)
{
    return recognise_format(text) != NULL;
}

// Returns the format in which to read a stream's trace, or NULL with an error.
static const struct trace_format *choose_format(const struct text *text,
                                                const struct stream *stream, struct error *error)
{
    if (stream->columns)
        return &FORMATS[names_find(NAMES(FORMATS), "columns")];
    if (stream->format != NO_INDEX)
        return &FORMATS[stream->format];

    // This comes first, because the output of squeue, for one, would pass for a table of jobs.
    if (!unsupported_format_check(text, error))
        return NULL;

    const struct trace_format *format = recognise_format(text);
    if (!format) {
        error_write(error, false,
                    "not a trace in a known format; name a CSV's columns like "
                    "id,submit,runtime,gpus, or say what they are with a `columns` map beside "
                    "`trace`");
        error_add_origin(error, (struct origin){.source = text->path, .line = 1});
    }
    return format;
}

void trace_skip(struct trace *trace, size_t line, const char *reason)
{
    trace->builder->notes.skipped++;

    for (size_t index = 0; index < trace->skips.count; index++) {
        if (trace->skips.items[index].reason == reason) {
            trace->skips.items[index].count++;
            return;
        }
    }
    struct skipped_rows skip = {.reason = reason, .count = 1, .first_line = line};
    array_push(&trace->skips, skip);
}

void trace_skip_totals(struct trace *trace, const struct table *table)
{
    if (table->totals_line)
        trace_skip(trace, table->totals_line, "of totals");
}

// The error says what the file had instead of jobs, and points at the first such row.
static bool fail_without_jobs(const struct trace *trace, const struct trace_format *format,
                              struct error *error)
{
    error_write(error, false, "read as %s, this trace has no job", format->name);
    for (size_t index = 0; index < trace->skips.count; index++) {
        const struct skipped_rows *skip = &trace->skips.items[index];
        const char *joiner = index == 0 ? ", only" : " and";
        error_append(error, "%s %s %s", joiner, human_count((double)skip->count, "row").text,
                     skip->reason);
    }

    struct origin origin = {.source = trace->text->path, .line = 1};
    if (trace->skips.count > 0)
        origin.line = trace->skips.items[0].first_line;
    return failed_at(error, origin);
}

static void warn_of_skip(const struct trace *trace, const struct skipped_rows *skip)
{
    struct phrase place = {0};
    if (skip->first_line && skip->count == 1)
        place = phrase_of(" (line %zu)", skip->first_line);
    else if (skip->first_line)
        place = phrase_of(" (the first on line %zu)", skip->first_line);

    warn(trace->warnings, "%s: skipped %s %s%s", trace->text->path,
         human_count((double)skip->count, "row").text, skip->reason, place.text);
}

static bool read_jobs(struct trace *trace, const struct trace_format *format, struct error *error)
{
    if (!format->read(trace, error))
        return false;
    if (trace->builder->specs == 0 && !trace->builder->notes.is_snapshot)
        return fail_without_jobs(trace, format, error);

    for (size_t index = 0; index < trace->skips.count; index++)
        warn_of_skip(trace, &trace->skips.items[index]);
    return true;
}

bool trace_read(const struct text *text, struct stream_builder *builder, struct warnings *warnings,
                struct error *error)
{
    struct origin first_line = {.source = text->path, .line = 1};
    bool is_empty = text->bytes[strspn(text->bytes, " \t\n")] == '\0';
    if (is_empty)
        return fail_at(error, first_line, "the file is empty; a trace has a row for each job");

    const struct trace_format *format = choose_format(text, builder->stream, error);
    if (!format)
        return false;

    builder->notes.is_log = format->read != job_table_read;
    struct trace trace = {.text = text, .builder = builder, .warnings = warnings};
    bool is_read = read_jobs(&trace, format, error);
    array_free(&trace.skips);
    return is_read;
}
