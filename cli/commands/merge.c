#include <unistd.h>

#include "base/io/text.h"
#include "base/util/memory.h"
#include "cli/commands/stress.h"
#include "cli/commands/studies.h"
#include "loadgen/run/parts.h"
#include "sim/study/shards.h"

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

// `shard_file` is the one that every shard has.
static bool open_output(struct output *output, struct texts folders, const char *shard_file,
                        struct call *call)
{
    struct arena *arena = &call->options.arena;
    if (!take_scenario(output, arena_format(arena, "%s/scenario.yaml", folders.items[0]),
                       &call->error) ||
        !output_open(output, call, NULL, NULL))
        return false;
    for (size_t index = 0; index < folders.count; index++) {
        if (folder_holds(output->folder,
                         arena_format(arena, "%s/%s", folders.items[index], shard_file)))
            return fail(&call->error, "--out names one of the shards; name another folder");
        take_warnings(arena_format(arena, "%s/warnings.txt", folders.items[index]),
                      &call->warnings);
    }
    return true;
}

static bool merge_sweep(struct output *output, struct texts folders, struct call *call)
{
    struct sweep sweep = {0};
    bool done = shards_merge(&sweep, folders, &call->options.arena, &call->error) &&
                open_output(output, folders, SHARD_FILE, call);
    if (done) {
        output->summary = sweep_summary(&sweep, NULL);
        call->unmet = sweep_is_unmet(output->summary);
        done = study_finish(output, call, &sweep.points, NULL);
    }
    sweep_free(&sweep);
    return done;
}

static bool merge_stress(struct output *output, struct texts folders, struct call *call)
{
    return (output->summary =
                parts_join(folders.items, folders.count, &call->warnings, &call->error)) &&
           open_output(output, folders, PART_FILE, call) &&
           parts_copy_rows(folders.items, folders.count, output->folder, &call->error) &&
           output_finish(output, call, NULL) && stress_conclude(output->summary, call);
}

static bool perform(struct call *call)
{
    struct texts folders = {call->options.operands.items, call->options.operands.count};
    if (!option_given(&call->options, OPTION_OUT))
        return fail(&call->error, "`merge` needs --out DIR, for the joined result");
    bool is_stress =
        access(arena_format(&call->options.arena, "%s/requests.csv", folders.items[0]), F_OK) == 0;
    struct output output = {0};
    bool done = (is_stress ? merge_stress : merge_sweep)(&output, folders, call);
    output_free(&output);
    return done;
}

const struct command MERGE_COMMAND = {
    .name = "merge",
    .operands = "DIR... --out DIR",
    .min_operands = 1,
    .max_operands = SIZE_MAX,
    .options = TAKES_OUTPUTS,
    .summary = "Join the shards of a sweep or a stress test",
    .details = "The result is that of the whole on one machine. Missing, doubled and mismatched\n"
               "shards are refused.\n",
    .examples = "  headroom sweep burst --vary cluster.a100.nodes=2..16 --shard 0/2 --out part0\n"
                "  headroom sweep burst --vary cluster.a100.nodes=2..16 --shard 1/2 --out part1\n"
                "  headroom merge part0 part1 --out whole\n",
    .perform = perform,
};
