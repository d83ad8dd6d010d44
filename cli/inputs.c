#include "cli/inputs.h"

#include "base/util/date.h"
#include "sim/scenario/override.h"
#include "sim/scenario/scenario_load.h"

// In `--set policy.order=sjf --policy easy`, the second override silently undoes the first.
static void warn_of_replaced_overrides(struct call *call, size_t index)
{
    const struct override *overrides = call->options.overrides.items;
    for (size_t earlier = 0; earlier < index; earlier++)
        if (override_key_is_under(overrides[earlier].key, overrides[index].key))
            warn(&call->warnings, "%s replaces what %s set; give it first to keep both",
                 overrides[index].option, overrides[earlier].option);
}

static bool apply_overrides(struct inputs *inputs, struct call *call)
{
    for (size_t index = 0; index < call->options.overrides.count; index++) {
        warn_of_replaced_overrides(call, index);

        const struct override *override = &call->options.overrides.items[index];
        struct origin origin = {.source = override->option};
        if (!override_apply(&inputs->root, override->key, override->value, origin, &inputs->arena,
                            &call->error))
            return false;
    }
    return true;
}

bool inputs_load(struct inputs *inputs, struct call *call, bool for_many_runs)
{
    *inputs = (struct inputs){.name = call->options.operands.items[0]};
    file_cache_init(&inputs->file_cache, &call->warnings);
    inputs->file_cache.records = for_many_runs;

    if (!scenario_load(inputs->name, &inputs->file_cache, &inputs->arena, &inputs->root,
                       &call->error))
        return false;
    inputs->loaded_root = inputs->root;
    return apply_overrides(inputs, call);
}

struct site_source inputs_site_source(struct inputs *inputs, const struct call *call)
{
    return (struct site_source){
        .loaded_root = inputs->loaded_root,
        .overrides = call->options.overrides.items,
        .override_count = call->options.overrides.count,
        .file_cache = &inputs->file_cache,
    };
}

void inputs_start_at(struct inputs *inputs, time_t date)
{
    static const char *const KEYS_OF_A_REPLAY[] = {"workload", "until", "warmup"};

    struct arena *arena = &inputs->arena;
    bool is_site = doc_get(inputs->root, "site") ||
                   cluster_config_folder(doc_get(inputs->root, "cluster"), arena);
    if (doc_get(inputs->root, "start") || (!is_site && !doc_get(inputs->root, "reservations")))
        return;

    for (size_t index = 0; index < LENGTH(KEYS_OF_A_REPLAY); index++)
        inputs->root = doc_with(arena, inputs->root, KEYS_OF_A_REPLAY[index], NULL);

    struct tm local = {0};
    localtime_r(&date, &local);
    const char *text = arena_text(arena, date_phrase((date + local.tm_gmtoff) * SECOND, NULL).text);
    const struct doc *start = doc_text(arena, text, (struct origin){.source = inputs->name});
    inputs->root = doc_with(arena, inputs->root, "start", start);
}

void inputs_free(struct inputs *inputs)
{
    file_cache_free(&inputs->file_cache);
    arena_free(&inputs->arena);
}
