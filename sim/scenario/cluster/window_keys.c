#include "sim/scenario/cluster/window_keys.h"

#include "workloads/model/value.h"

static bool read_time(const struct doc *map, const char *key, int64_t *time, struct error *error)
{
    struct value_type type = {key, .example = "2d or 2026-03-01 09:00",
                              .quantity = QUANTITY_DURATION, .is_signed = true};
    return value_read_key(&type, map, time, error);
}

// It is NEVER if the key is left out, or is `none`.
static bool read_length(const struct doc *map, const char *key, int64_t *length,
                        struct error *error)
{
    static const struct keyword NO_END[] = {{"none", .number = NEVER}, {0}};
    struct value_type type = {key, .example = "8h", .quantity = QUANTITY_DURATION, .positive = true,
                              .keywords = NO_END};
    *length = NEVER;
    return value_read_key(&type, map, length, error);
}

static bool read_until(struct window *window, const struct doc *map, struct error *error)
{
    struct origin origin = doc_get(map, "until")->origin;
    if (doc_get(map, "for"))
        return fail_at(error, origin,
                       "both `for` and `until` say when it ends; remove one, or set it to null");
    if (!read_time(map, "until", &window->to, error))
        return false;
    if (window->to <= window->from)
        return fail_at(error, origin, "`until` must be later than `at`");
    return true;
}

bool window_keys_read(struct window *window, const struct doc *map, struct error *error)
{
    *window = (struct window){.to = NEVER};
    if (!doc_get(map, "at"))
        return fail_at(error, map->origin, "`at` is missing; say when it begins, as in at: 2d");
    if (!read_time(map, "at", &window->from, error))
        return false;
    if (doc_get(map, "until"))
        return read_until(window, map, error);

    int64_t length;
    if (!read_length(map, "for", &length, error))
        return false;
    if (length != NEVER)
        window->to = window->from + length;
    return true;
}

bool window_keys_read_recurring(struct reservation *reservation, const struct doc *map,
                                struct error *error)
{
    struct window window;
    int64_t every;
    if (!window_keys_read(&window, map, error) || !read_length(map, "every", &every, error))
        return false;

    reservation->from = window.from;
    reservation->to = window.to;
    if (every == NEVER)
        return true;
    if (window.to == NEVER || every < window.to - window.from)
        return fail_at(error, doc_get(map, "every")->origin,
                       "`every` is shorter than one time lasts; give a shorter `for`");

    // One that begins again just as it ends never lets go.
    if (every == window.to - window.from)
        reservation->to = NEVER;
    else
        reservation->every = every;
    return true;
}
