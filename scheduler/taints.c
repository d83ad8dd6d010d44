#include "scheduler/taints.h"

#include "scheduler/text_span.h"

// A taint or a toleration.
struct entry {
    struct text_span key;
    struct text_span value;
    struct text_span effect; // empty if it has none
    bool has_value;
};

static struct entry read_entry(const char **cursor)
{
    struct entry entry = {.key = span_take_name(cursor), .value.start = "", .effect.start = ""};
    entry.has_value = span_skip(cursor, "=");
    if (entry.has_value)
        entry.value = span_take_name(cursor);
    if (span_skip(cursor, ":"))
        entry.effect = span_take_name(cursor);
    return entry;
}

static bool is_effect(struct text_span effect)
{
    return span_is(effect, "NoSchedule") || span_is(effect, "NoExecute") ||
           span_is(effect, "PreferNoSchedule");
}

static bool is_list(const char *list, bool needs_effects)
{
    do {
        struct entry entry = read_entry(&list);
        bool lacks_effect = entry.effect.length == 0 && !needs_effects;
        if (entry.key.length == 0 || !(lacks_effect || is_effect(entry.effect)))
            return false;
    } while (span_skip(&list, ","));
    return span_is_at_end(list);
}

bool taints_check(const char *taints, struct error *error)
{
    if (is_list(taints, true))
        return true;
    return fail(error,
                "'%.120s' is no list of taints; write each as KEY=VALUE:EFFECT or KEY:EFFECT, "
                "with the effect NoSchedule, NoExecute or PreferNoSchedule",
                taints);
}

bool tolerations_check(const char *tolerations, struct error *error)
{
    if (is_list(tolerations, false))
        return true;
    return fail(error,
                "'%.120s' is no list of tolerations; write it as in \"nvidia.com/gpu, "
                "team=red:NoSchedule\"",
                tolerations);
}

static bool tolerates(struct entry toleration, struct entry taint)
{
    if (toleration.effect.length > 0 && !spans_equal(toleration.effect, taint.effect))
        return false;
    if (!span_is(toleration.key, "*") && !spans_equal(toleration.key, taint.key))
        return false;
    return !toleration.has_value || spans_equal(toleration.value, taint.value);
}

static bool is_tolerated(struct entry taint, const char *tolerations)
{
    if (!tolerations)
        return false;

    do {
        if (tolerates(read_entry(&tolerations), taint))
            return true;
    } while (span_skip(&tolerations, ","));
    return false;
}

struct untolerated taints_untolerated(const char *taints, const char *tolerations)
{
    struct untolerated count = {0};
    if (!taints)
        return count;

    do {
        struct entry taint = read_entry(&taints);
        if (is_tolerated(taint, tolerations))
            continue;

        if (span_is(taint.effect, "PreferNoSchedule"))
            count.avoided++;
        else
            count.barring++;
    } while (span_skip(&taints, ","));
    return count;
}
