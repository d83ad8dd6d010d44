#include "cli/inputs.h"

#include "sim/scenario/settings.h"
#include "sim/scenario/source.h"

bool inputs_load(struct inputs *inputs, struct call *call, bool for_many_runs)
{
    const struct options *options = &call->options;
    *inputs = (struct inputs){.name = options->operands.items[0]};
    file_cache_init(&inputs->file_cache, &call->warnings);
    inputs->file_cache.records = for_many_runs;
    if (!source_load(inputs->name, &inputs->file_cache, &inputs->arena, &inputs->root,
                     &call->error))
        return false;
    for (size_t index = 0; index < options->overrides.count; index++) {
        const struct override *override = &options->overrides.items[index];
        for (const struct override *earlier = options->overrides.items; earlier < override;
             earlier++)
            if (setting_is_under(earlier->key, override->key))
                warn(&call->warnings, "%s replaces what %s set; give it first to keep both",
                     override->option, earlier->option);
        if (!setting_apply(&inputs->root, override->key, override->value,
                           (struct origin){override->option, 0}, &inputs->arena, &call->error))
            return false;
    }
    return true;
}

void inputs_free(struct inputs *inputs)
{
    file_cache_free(&inputs->file_cache);
    arena_free(&inputs->arena);
}
