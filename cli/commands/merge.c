// `headroom merge`: joins the result folders of the shards of a sweep or a stress test.
#include "cli/commands/merge.h"

#include <unistd.h>

#include "base/io/text.h"
#include "base/util/memory.h"
#include "cli/commands/study_command.h"
#include "sim/study/shards.h"

static const char *path_in(struct call *call, const char *folder, const char *name)
{
    return arena_format(&call->options.arena, "%s/%s", folder, name);
}

// Repeats the warnings that a shard saved, one to a line. A shard that had none has no such file.
static void copy_warnings(const char *folder, struct call *call)
{
    struct text text;
    struct error ignored;
    if (!text_load(&text, path_in(call, folder, "warnings.txt"), NULL, &ignored))
        return;

    for (char *rest = text.bytes; rest;) {
        const char *line = strsep(&rest, "\n");
        if (line[0] != '\0')
            warn(&call->warnings, "%s", line);
    }
    text_free(&text);
}

static bool copy_scenario(struct output *output, const char *folder, struct call *call)
{
    struct text text;
    if (!text_load(&text, path_in(call, folder, "scenario.yaml"), NULL, &call->error))
        return false;

    // The output adds the last line end again.
    size_t length = text.size > 0 ? text.size - 1 : 0;
    output->scenario = memory_checked(strndup(text.bytes, length));
    text_free(&text);
    return true;
}

bool merge_open_output(struct output *output, struct texts folders, const char *shard_file,
                       struct call *call)
{
    if (!copy_scenario(output, folders.items[0], call))
        return false;
    if (!output_open(output, call, NULL, NULL))
        return false;

    for (size_t index = 0; index < folders.count; index++) {
        const char *folder = folders.items[index];
        if (folder_holds(output->folder, path_in(call, folder, shard_file)))
            return fail(&call->error, "--out names one of the shards; name another folder");
        copy_warnings(folder, call);
    }
    return true;
}

static bool merge_sweep(struct output *output, struct sweep *sweep, struct texts folders,
                        struct call *call)
{
    if (!shards_merge(sweep, folders, &call->options.arena, &call->error))
        return false;
    if (!merge_open_output(output, folders, SHARD_FILE, call))
        return false;
    return sweep_output_finish(output, call, sweep, NULL);
}

static bool perform(struct call *call)
{
    if (!option_given(&call->options, OPTION_OUT))
        return fail(&call->error, "`merge` needs --out DIR, for the joined result");

    const word_array *operands = &call->options.operands;
    struct texts folders = {.items = operands->items, .count = operands->count};
    bool is_stress_test = access(path_in(call, folders.items[0], "requests.csv"), F_OK) == 0;

    struct output output = {0};
    struct sweep sweep = {0};
    bool succeeded;
    if (is_stress_test)
        succeeded = merge_stress(&output, folders, call);
    else
        succeeded = merge_sweep(&output, &sweep, folders, call);

    sweep_free(&sweep);
    output_free(&output);
    return succeeded;
}

const struct command MERGE_COMMAND = {
    .name = "merge",
    .operands = "DIR... --out DIR",
    .min_operands = 1,
    .max_operands = SIZE_MAX,
    .options = TAKES_OUTPUTS | TAKES(JUNIT),
    .summary = "Join the shards of a sweep or a stress test",
    .details = "The result is the same as if one machine had done all the work. It fails if a\n"
               "shard is missing, is given twice, or belongs to another sweep or test.\n",
    .examples = "  headroom sweep burst --vary cluster.a100.nodes=2..16 --shard 0/2 --out part0\n"
                "  headroom sweep burst --vary cluster.a100.nodes=2..16 --shard 1/2 --out part1\n"
                "  headroom merge part0 part1 --out whole\n",
    .perform = perform,
};
