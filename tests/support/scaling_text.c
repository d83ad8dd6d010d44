#include "tests/support/scaling_text.h"

// A number, or the word that stands in its place.
static const char *value_at(const json_t *pool, const char *path)
{
    const json_t *value = json_find(pool, path);
    if (json_is_string(value))
        return json_string_value(value);
    return text_of("%g", json_number_value(value));
}

static const char *describe_pool(const json_t *pool)
{
    const char *name = json_text(pool, "name");
    if (!json_object_get(pool, "autoscale"))
        return text_of("%s %s", name, value_at(pool, "nodes"));

    const char *text = text_of("%s %s-%s boot %s idle %s", name, value_at(pool, "autoscale.min"),
                               value_at(pool, "autoscale.max"), value_at(pool, "autoscale.boot"),
                               value_at(pool, "autoscale.idle"));
    if (!json_object_get(pool, "spot"))
        return text;
    return text_of("%s spot %s/%s", text, value_at(pool, "spot.mean_lifetime"),
                   value_at(pool, "spot.notice"));
}

const char *scaling_of(const char *arguments)
{
    const json_t *summary = parsed(shell(0, "headroom show --json %s", arguments).out);
    const char *text = "";
    size_t index;
    const json_t *pool;
    json_array_foreach (json_object_get(summary, "pools"), index, pool)
        text = text_of("%s%s%s", text, index > 0 ? ", " : "", describe_pool(pool));

    if (json_find(summary, "autoscale.max"))
        return text_of("%s, together %s", text, value_at(summary, "autoscale.max"));
    return text;
}
