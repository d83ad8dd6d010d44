// `headroom scenarios`: lists the built-in scenarios, or prints one.
#include <string.h>

#include "cli/command.h"
#include "cli/terminal.h"
#include "sim/scenario/builtin.h"

static void print_list(struct arena *arena)
{
    for (size_t index = 0; index < BUILTIN_SCENARIOS_COUNT; index++) {
        const char *label = arena_format(arena, "%-15s", BUILTIN_SCENARIOS[index].name);

        // A scenario's first line is a comment that says what it shows.
        const char *comment = BUILTIN_SCENARIOS[index].text + strlen("# ");
        const char *title = arena_copy(arena, comment, strcspn(comment, "\n"));
        terminal_paragraph(stdout, label, title);
    }
    puts("\nRun one with `headroom run NAME`, or print it with `headroom scenarios NAME`.");
}

static bool perform(struct call *call)
{
    const word_array *operands = &call->options.operands;
    if (operands->count == 0) {
        print_list(&call->options.arena);
        return true;
    }

    uint32_t index =
        names_choose(builtin_scenarios(), operands->items[0], "scenario", &call->error);
    if (index == NO_INDEX)
        return false;
    fputs(BUILTIN_SCENARIOS[index].text, stdout);
    return true;
}

const struct command SCENARIOS_COMMAND = {
    .name = "scenarios",
    .operands = "[NAME]",
    .max_operands = 1,
    .summary = "List the built-in scenarios, or print one to copy and edit",
    .details = "The comments in these scenarios explain the format.\n",
    .examples = "  headroom scenarios\n"
                "  headroom scenarios burst > mine.yaml\n",
    .perform = perform,
};
