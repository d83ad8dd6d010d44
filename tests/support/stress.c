#include "tests/support/stress.h"

enum { EXIT_VOID = 3 };

const char *steady_load(int count, const char *keys)
{
    return text_of("head-burst --workload '{load: {count: %d, arrivals: {every: 10ms}, %s}}'",
                   count, keys);
}

const char *brief_load(int count)
{
    return text_of("%s --poll 50ms", steady_load(count, "runtime: 100ms"));
}

static bool is_void(const json_t *summary)
{
    if (json_object_get(summary, "ramp"))
        return strcmp(json_text(summary, "ramp.bound_by"), "generator") == 0;
    return json_is_true(json_find(summary, "generator.saturated"));
}

json_t *stress(int status, const char *format, ...)
{
    char *arguments = NULL;
    va_list list;
    va_start(list, format);
    int length = vasprintf(&arguments, format, list);
    va_end(list);
    require(length >= 0, "out of memory");

    // The status goes to a file, since only the summary can tell which one is right.
    struct said said = shell(0, "headroom stress %s --json; echo $? >status", arguments);
    free(arguments);
    require(*said.out, "no summary: %s", said.err);
    json_t *summary = parsed(said.out);

    long exited = strtol(read_file("status"), NULL, 10);
    int wanted = is_void(summary) ? EXIT_VOID : status;
    require(exited == wanted, "it exited %ld, not %d: %s%s", exited, wanted, said.err, said.out);
    return summary;
}

const char *findings_of(const json_t *summary)
{
    json_t *audit = json_object_get(summary, "audit");
    require(json_object_size(audit) > 0, "the summary has no audit");

    const char *text = "";
    const char *name;
    const json_t *count;
    json_object_foreach (audit, name, count) {
        if (json_integer_value(count) > 0)
            text = text_of("%s%s%s:%lld", text, *text ? " " : "", name, json_integer_value(count));
    }
    return text;
}

const json_t *first_trouble(const json_t *summary)
{
    return json_array_get(json_object_get(summary, "troubles"), 0);
}

const char *journals(void)
{
    return shell(0, "ls state/headroom").out;
}
