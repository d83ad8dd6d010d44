#include "workloads/traces/trace.h"

#include "base/util/format.h"
#include "workloads/traces/unsupported.h"

// In the order tried: our own CSV needs the least evidence, so it comes last.
static const struct {
    const char *name;
    bool (*recognise)(const struct text *text);
    bool (*read)(struct trace *trace, struct error *error);
} FORMATS[] = {
    {"swf", swf_recognise, swf_read},
    {"alibaba", alibaba_recognise, alibaba_read},
    {"sacct-json", sacct_json_recognise, sacct_json_read},
    {"philly", philly_recognise, philly_read},
    {"columns", mapped_table_recognise, mapped_table_read},
    {"sacct", sacct_recognise, sacct_read},
    {"csv", job_table_recognise, job_table_read},
};

struct names trace_formats(void)
{
    return NAMES(FORMATS);
}

static uint32_t recognise(const struct text *text)
{
    for (uint32_t format = 0; format < LENGTH(FORMATS); format++)
        if (FORMATS[format].recognise(text))
            return format;
    return NO_INDEX;
}

bool trace_is_recognised(const struct text *text)
{
    return recognise(text) != NO_INDEX;
}

void trace_skip(struct trace *trace, size_t line, const char *reason)
{
    size_t index = 0;
    while (index < trace->skips.count && trace->skips.items[index].reason != reason)
        index++;
    if (index == trace->skips.count)
        array_push(&trace->skips, (struct skip){reason, 0, line});
    trace->skips.items[index].count++;
    trace->builder->notes.skipped++;
}

void trace_skip_totals(struct trace *trace, const struct table *table)
{
    if (table->totals_line)
        trace_skip(trace, table->totals_line, "of totals");
}

json_t *trace_json(const struct trace *trace, struct error *error)
{
    json_error_t flaw;
    json_t *tree =
        json_loadb(trace->text->bytes, trace->text->size, JSON_DECODE_INT_AS_REAL, &flaw);
    if (!tree) {
        error_write(error, false, "the JSON is broken: %s; is the file whole?", flaw.text);
        error_place(error, (struct origin){trace->text->path, (size_t)max_i64(flaw.line, 1)});
    }
    return tree;
}

static bool has_no_jobs(const struct trace *trace, const char *format, struct error *error)
{
    error_write(error, false, "read as %s, this trace has no job", format);
    for (size_t index = 0; index < trace->skips.count; index++)
        error_append(error, "%s %s %s", index == 0 ? ", only" : " and",
                     human_count((double)trace->skips.items[index].count, "row").text,
                     trace->skips.items[index].reason);
    size_t line = trace->skips.count > 0 ? trace->skips.items[0].first_line : 1;
    return failed_at(error, ((struct origin){trace->text->path, line}));
}

bool trace_read(const struct text *text, struct stream_builder *builder, struct warnings *warnings,
                struct error *error)
{
    struct origin top = {text->path, 1};
    if (!text->bytes[strspn(text->bytes, " \t\n")])
        return fail_at(error, top, "the file is empty; a trace has a row for each job");
    uint32_t format =
        builder->stream->columns ? names_find(NAMES(FORMATS), "columns") : builder->stream->format;
    if (format == NO_INDEX && !unread_check(text, error))
        return false;
    if (format == NO_INDEX && (format = recognise(text)) == NO_INDEX)
        return fail_at(
            error, top,
            "not a trace in a known format; name a CSV's columns like id,submit,runtime,gpus, or "
            "say what they are with a `columns` map beside `trace`");
    struct trace trace = {.text = text, .builder = builder, .warnings = warnings};
    bool read = FORMATS[format].read(&trace, error);
    if (read && builder->specs == 0)
        read = has_no_jobs(&trace, FORMATS[format].name, error);
    for (size_t index = 0; read && index < trace.skips.count; index++) {
        const struct skip *skip = &trace.skips.items[index];
        warn(warnings, "%s: skipped %s %s%s", text->path,
             human_count((double)skip->count, "row").text, skip->reason,
             skip->first_line ? phrase_of(" (%sline %zu)", skip->count > 1 ? "the first on " : "",
                                          skip->first_line)
                                    .text
                              : "");
    }
    array_free(&trace.skips);
    return read;
}
