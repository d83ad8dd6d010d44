#include "sim/study/site_as_is.h"

#include <fnmatch.h>

// The first pattern that matches a key decides. A key that none matches is a change.
static const struct key_role {
    const char *pattern;
    bool is_change;
    const char *unless_lacking; // it is no change if the scenario lacks this key; or NULL
} KEY_ROLES[] = {
    {"workload.override*", .is_change = true},
    {"workload.*.override*", .is_change = true},
    {"workload*", .is_change = false},

    {"cluster", .is_change = true, .unless_lacking = "cluster"},
    {"site", .is_change = true, .unless_lacking = "site"},
    {"policy*", .is_change = true, .unless_lacking = "policy"},

    // These have no effect on a wait.
    {"cluster.*.price_per_hour", .is_change = false},
    {"cluster.*.purchase_price", .is_change = false},
    {"cluster.*.lifetime", .is_change = false},
    {"title", .is_change = false},
    {"currency", .is_change = false},
    {"growth", .is_change = false},
    {"options*", .is_change = false},

    // These say how to run and to measure it.
    {"seed", .is_change = false},
    {"replications", .is_change = false},
    {"start", .is_change = false},
    {"until", .is_change = false},
    {"warmup", .is_change = false},
};

bool site_override_is_change(const struct doc *root, const char *key)
{
    for (size_t index = 0; index < LENGTH(KEY_ROLES); index++) {
        const struct key_role *role = &KEY_ROLES[index];
        if (fnmatch(role->pattern, key, 0) != 0)
            continue;
        if (role->unless_lacking && !doc_get(root, role->unless_lacking))
            return false;
        return role->is_change;
    }
    return true;
}

// A trace without recorded waits may still be part of what the site ran.
static bool may_be_recorded(const struct stream *stream)
{
    if (stream->trace || field_set_has(stream->fields.given, FIELD_RECORDED_WAIT))
        return true;

    for (size_t index = 0; index < stream->job_count; index++) {
        const struct job_spec *job = &stream->jobs[index];
        if (job_spec_has(job, FIELD_RECORDED_WAIT) || job_spec_has(job, FIELD_ALREADY_RUNNING))
            return true;
    }
    return false;
}

static bool stream_is_as_recorded(const struct stream *stream)
{
    bool is_compressed =
        distribution_is_random(&stream->compress) || stream->compress.constant.number != MILLION;
    return may_be_recorded(stream) && stream->load == MILLION && !stream->resamples &&
           !is_compressed;
}

bool site_is_as_it_is(const struct site_source *source, const struct scenario *scenario)
{
    for (size_t index = 0; index < source->override_count; index++)
        if (site_override_is_change(source->loaded_root, source->overrides[index].key))
            return false;
    for (size_t index = 0; index < scenario->mix.count; index++)
        if (!stream_is_as_recorded(&scenario->mix.streams[index]))
            return false;
    return scenario->until == NEVER;
}

const struct doc *site_root_as_it_is(const struct site_source *source, struct arena *arena)
{
    const struct doc *root = source->loaded_root;
    for (size_t index = 0; index < source->override_count; index++) {
        const struct override *override = &source->overrides[index];
        if (site_override_is_change(source->loaded_root, override->key))
            continue;

        struct origin origin = {.source = override->option};
        struct error ignored;
        if (!override_apply(&root, override->key, override->value, origin, arena, &ignored))
            return NULL;
    }
    return root;
}

struct scenario site_with_recorded_jobs(const struct scenario *scenario, struct arena *arena)
{
    struct stream *streams = arena_zeroed(arena, scenario->mix.count + 1, sizeof *streams);
    size_t count = 0;
    for (size_t index = 0; index < scenario->mix.count; index++) {
        struct stream stream = scenario->mix.streams[index];
        if (!may_be_recorded(&stream))
            continue;

        stream.load = MILLION;
        stream.resamples = false;
        stream.compress = (struct distribution){.constant.number = MILLION};
        streams[count] = stream;
        count++;
    }

    struct scenario site = *scenario;
    site.mix.streams = streams;
    site.mix.count = count;
    site.until = NEVER;
    return site;
}
