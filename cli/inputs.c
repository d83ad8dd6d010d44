#include "cli/inputs.h"

#include <unistd.h>

#include "scenario/settings.h"
#include "scenario/source.h"

static bool apply(struct inputs *inputs, const struct override *override, struct error *error)
{
    struct origin origin = {override->option, 0};
    // A file's name may hold what YAML would take for syntax: "run #2.csv".
    if (strpbrk(override->value, "./") && access(override->value, F_OK) == 0)
        return setting_apply(&inputs->root, override->key,
                             doc_text(&inputs->arena, override->value, origin), origin,
                             &inputs->arena, error);
    return setting_apply_text(&inputs->root, override->key, override->value, origin, &inputs->arena,
                              error);
}

bool inputs_load(struct inputs *inputs, struct call *call)
{
    const struct options *options = &call->options;
    *inputs = (struct inputs){.name = options->operands.items[0]};
    shelf_init(&inputs->shelf);
    if (!source_load(inputs->name, &inputs->shelf, &inputs->arena, &inputs->root, &call->warnings,
                     &call->error))
        return false;
    for (size_t index = 0; index < options->overrides.count; index++)
        if (!apply(inputs, &options->overrides.items[index], &call->error))
            return false;
    return source_add_machine(&inputs->root, &inputs->shelf, &inputs->arena, &call->warnings,
                              &call->error);
}

void inputs_free(struct inputs *inputs)
{
    shelf_free(&inputs->shelf);
    arena_free(&inputs->arena);
}
