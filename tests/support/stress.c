#include "tests/support/stress.h"

json_t *stress(int status, const char *format, ...)
{
    char *arguments = NULL;
    va_list list;
    va_start(list, format);
    int length = vasprintf(&arguments, format, list);
    va_end(list);
    require(length >= 0, "out of memory");
    struct said said = shell(0, "headroom stress %s --json; echo $? >status", arguments);
    free(arguments);
    require(*said.out, "no summary: %s", said.err);
    json_t *summary = parsed(said.out);
    bool is_void = json_object_get(summary, "ramp")
                       ? strcmp(json_text(summary, "ramp.bound_by"), "generator") == 0
                       : json_is_true(json_find(summary, "generator.saturated"));
    require(strtol(read_file("status"), NULL, 10) == (is_void ? 3 : status), "it exited %s%s%s",
            read_file("status"), said.err, said.out);
    return summary;
}

const char *findings_of(const json_t *summary)
{
    const char *text = "";
    const char *name;
    const json_t *count;
    json_object_foreach (json_object_get(summary, "audit"), name, count)
        if (json_integer_value(count) > 0)
            text = text_of("%s%s%s:%lld", text, *text ? " " : "", name, json_integer_value(count));
    return text;
}
