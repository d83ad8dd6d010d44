#include "workloads/trace.h"

#include "base/format.h"

// In the order tried: our own CSV needs the least evidence, so it comes last.
static const struct {
    const char *name;
    bool (*recognise)(const struct text *text);
    bool (*read)(struct trace *trace, struct error *error);
} FORMATS[] = {
    {"swf", swf_recognise, swf_read},
    {"alibaba", alibaba_recognise, alibaba_read},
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

bool trace_read(const struct text *text, struct builder *builder, struct warnings *warnings,
                struct error *error)
{
    struct origin top = {text->path, 1};
    if (!text->bytes[strspn(text->bytes, " \t\n")])
        return fail_at(error, top, "the file is empty; a trace has a row for each job");
    uint32_t format = builder->stream->format;
    if (format == NO_INDEX && (format = recognise(text)) == NO_INDEX)
        return fail_at(error, top,
                       "not a trace in a known format; use SWF, Alibaba's pod list, or a CSV whose "
                       "header names job fields; rename its columns like id,submit,runtime,gpus");
    struct trace trace = {.text = text, .builder = builder, .warnings = warnings};
    bool read = FORMATS[format].read(&trace, error);
    for (size_t index = 0; read && index < trace.skips.count; index++) {
        const struct skip *skip = &trace.skips.items[index];
        warn(warnings, "%s: skipped %s %s (%sline %zu)", text->path,
             human_count((double)skip->count, "row").text, skip->reason,
             skip->count > 1 ? "the first on " : "", skip->first_line);
    }
    array_free(&trace.skips);
    return read;
}
