// Advice for a placement group of Ray's: a strategy that is not strict, or fewer bundles.
#include "sim/explain/advice_forms.h"

#include "base/io/doc_read.h"
#include "base/util/memory.h"
#include "sim/explain/request_unit.h"
#include "workloads/requests/bundles.h"
#include "workloads/requests/job_spec_write.h"

static void try_looser_strategy(const struct advice_search *search)
{
    int64_t strategy = request_ext(&search->original.request)->strategy;
    if (strategy != STRATEGY_STRICT_PACK && strategy != STRATEGY_STRICT_SPREAD)
        return;

    enum strategy looser = strategy == STRATEGY_STRICT_PACK ? STRATEGY_PACK : STRATEGY_SPREAD;
    const char *name = STRATEGY_NAMES[looser];
    int64_t start;
    if (advice_request_helps(search, advice_job_with(search, FIELD_STRATEGY, name).request, &start))
        advice_add_change(search, start, phrase_of("with the strategy %s", name),
                          json_pack("{ss}", "strategy", name));
}

// The first so many of the job's bundles, as YAML.
static const char *first_bundles(const struct advice_search *search, int64_t count)
{
    // The request was made from this text, so it is a list of bundles.
    const char *yaml = request_source(&search->original.request)->bundles;
    const struct doc *list = NULL;
    struct error error;
    bool is_read = doc_read(yaml, (struct origin){0}, search->arena, &list, &error);
    INVARIANT(is_read);

    struct doc shorter = *list;
    shorter.count = (size_t)count;
    bool is_written = bundles_read(&shorter, search->arena, &yaml, &error);
    INVARIANT(is_written);
    return yaml;
}

static struct changed_job with_bundles(const struct advice_search *search, const void *what,
                                       int64_t count)
{
    (void)what;
    return advice_job_with(search, FIELD_BUNDLES, first_bundles(search, count));
}

// A new object that has only the field `bundles`.
static json_t *json_of_bundles(const char *yaml)
{
    struct job_spec spec = {0};
    job_spec_set_text(&spec, FIELD_BUNDLES, yaml);

    byte_array text = {0};
    job_spec_append_json(&text, &spec);
    json_t *fields = json_loads(text.items, 0, NULL);
    array_free(&text);
    return fields;
}

static void try_fewer_bundles(const struct advice_search *search)
{
    struct lowering lowering = {.original = request_unit_of(&search->original.request).count,
                                .min_value = 1,
                                .step = 1,
                                .change = with_bundles};
    int64_t count;
    int64_t start;
    if (!advice_lower(search, lowering, &count, &start))
        return;

    struct phrase words = phrase_of("with only its first bundle");
    if (count > 1)
        words = phrase_of("with only its first %.40s", human_count((double)count, "bundle").text);
    advice_add_change(search, start, words, json_of_bundles(first_bundles(search, count)));
}

void advice_try_bundles(const struct advice_search *search)
{
    // At a Slurm site, bundles only stand for a recorded job that ran on unlike nodes.
    if (search->builder->submit_context.slurm_config)
        return;

    try_looser_strategy(search);
    try_fewer_bundles(search);
}
