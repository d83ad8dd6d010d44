#include "base/memory.h"
#include "cli/studies.h"
#include "files/text.h"
#include "study/shards.h"

// Each line of a shard's file, which may be missing, becomes a warning again.
static void take_warnings(const char *path, struct warnings *warnings)
{
    struct text text;
    struct error missing;
    if (!text_load(&text, path, NULL, NULL, &missing))
        return;
    for (char *rest = text.bytes, *line; *(line = strsep(&rest, "\n")) && rest;)
        warn(warnings, "%s", line);
    text_free(&text);
}

static bool take_scenario(struct output *output, const char *path, struct error *error)
{
    struct text text;
    if (!text_load(&text, path, NULL, NULL, error))
        return false;
    output->scenario = memory_checked(strndup(text.bytes, text.size - (text.size > 0)));
    text_free(&text);
    return true;
}

static bool merge(struct output *output, struct sweep *sweep, struct call *call)
{
    struct arena *arena = &call->options.arena;
    struct texts folders = {call->options.operands.items, call->options.operands.count};
    if (!option_given(&call->options, OPTION_OUT))
        return fail(&call->error, "`merge` needs --out DIR, for the joined result");
    if (!shards_merge(sweep, folders, arena, &call->error) ||
        !take_scenario(output, arena_format(arena, "%s/scenario.yaml", folders.items[0]),
                       &call->error) ||
        !output_open(output, call, NULL, NULL))
        return false;
    for (size_t index = 0; index < folders.count; index++) {
        if (folder_holds(output->folder,
                         arena_format(arena, "%s/" SHARD_FILE, folders.items[index])))
            return fail(&call->error, "--out names one of the shards; name another folder");
        take_warnings(arena_format(arena, "%s/warnings.txt", folders.items[index]),
                      &call->warnings);
    }
    output->summary = sweep_summary(sweep, NULL);
    call->unmet = sweep_is_unmet(output->summary);
    return study_finish(output, call, &sweep->points, NULL);
}

static bool perform(struct call *call)
{
    struct output output = {0};
    struct sweep sweep = {0};
    bool done = merge(&output, &sweep, call);
    sweep_free(&sweep);
    output_free(&output);
    return done;
}

const struct command MERGE_COMMAND = {
    .name = "merge",
    .operands = "DIR... --out DIR",
    .least_operands = 1,
    .most_operands = SIZE_MAX,
    .options = TAKES_OUTPUTS,
    .summary = "Join the shards of a sweep",
    .details =
        "The result is that of the whole sweep on one machine. Missing, doubled and mismatched\n"
        "shards are refused.\n",
    .examples = "  headroom sweep burst --vary cluster.a100.nodes=2..16 --shard 0/2 --out part0\n"
                "  headroom sweep burst --vary cluster.a100.nodes=2..16 --shard 1/2 --out part1\n"
                "  headroom merge part0 part1 --out whole\n",
    .perform = perform,
};
