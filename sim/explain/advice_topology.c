#include "sim/explain/advice_topology.h"

#include <string.h>

// A copy of a request in which `edit` has changed the layout of each part.
static const struct request *with_layout(const struct request *given, void (*edit)(struct layout *),
                                         struct arena *arena)
{
    if (!given)
        return NULL;

    struct request_ext ext = *request_ext(given);
    edit(&ext.layout);
    ext.alternative = with_layout(ext.alternative, edit, arena);
    ext.next_group = with_layout(ext.next_group, edit, arena);

    struct request request = *given;
    request.ext = arena_copy(arena, &ext, sizeof ext);
    return arena_copy(arena, &request, sizeof request);
}

static bool layout_change_helps(const struct advice_search *search, void (*edit)(struct layout *),
                                int64_t *start)
{
    struct arena arena = {0};
    const struct request *changed = with_layout(&search->original.request, edit, &arena);
    bool helps = advice_request_helps(search, *changed, start);
    arena_free(&arena);
    return helps;
}

static void allow_any_switches(struct layout *layout)
{
    layout->max_switches = 0;
}

static void allow_any_sockets(struct layout *layout)
{
    layout->binds_sockets = false;
}

// A new object that sets the job's options of sbatch, with one more at their end.
static json_t *options_with(const struct request_source *source, const char *option)
{
    return json_pack("{so}", "sbatch", json_sprintf("%s %s", source->sbatch, option));
}

static void try_any_switches(const struct advice_search *search)
{
    const struct request *original = &search->original.request;
    int64_t start;
    if (request_ext(original)->layout.max_switches == 0 ||
        !layout_change_helps(search, allow_any_switches, &start))
        return;

    const struct request_source *source = request_source(original);
    if (source->sbatch && strstr(source->sbatch, "--switches"))
        advice_add_change(search, start, phrase_of("without `--switches`"),
                          options_with(source, "--switches=0"));
    else
        advice_add_change(search, start, phrase_of("without its `switches`"),
                          json_pack("{sn}", "switches"));
}

// Only an option of sbatch can turn the binding off.
static void try_any_sockets(const struct advice_search *search)
{
    static const char OPTION[] = "--gres-flags=disable-binding";
    const struct request *original = &search->original.request;
    const struct request_source *source = request_source(original);
    if (!request_ext(original)->layout.binds_sockets || !source->sbatch)
        return;

    int64_t start;
    if (layout_change_helps(search, allow_any_sockets, &start))
        advice_add_change(search, start, phrase_of("with `%s`", OPTION),
                          options_with(source, OPTION));
}

void advice_try_looser_topology(const struct advice_search *search)
{
    try_any_switches(search);
    try_any_sockets(search);
}
