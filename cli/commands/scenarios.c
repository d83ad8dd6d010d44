#include <string.h>

#include "cli/command.h"
#include "cli/terminal.h"
#include "sim/scenario/builtin.h"

// Each starts with a comment line that says what it shows.
static void print_list(struct arena *arena)
{
    for (size_t index = 0; index < BUILTIN_SCENARIOS_COUNT; index++) {
        const char *title = BUILTIN_SCENARIOS[index].text + strlen("# ");
        terminal_paragraph(stdout, arena_format(arena, "%-15s", BUILTIN_SCENARIOS[index].name),
                           arena_copy(arena, title, strcspn(title, "\n")));
    }
    puts("\nRun one with `headroom run NAME`, or print it with `headroom scenarios NAME`.");
}

static bool perform(struct call *call)
{
    if (call->options.operands.count == 0) {
        print_list(&call->options.arena);
        return true;
    }
    uint32_t index = names_choose(builtin_scenarios(), call->options.operands.items[0], "scenario",
                                  &call->error);
    if (index != NO_INDEX)
        fputs(BUILTIN_SCENARIOS[index].text, stdout);
    return index != NO_INDEX;
}

const struct command SCENARIOS_COMMAND = {
    .name = "scenarios",
    .operands = "[NAME]",
    .max_operands = 1,
    .summary = "List the built-in scenarios, or print one to copy and edit",
    .details = "Their comments explain the format.\n",
    .examples = "  headroom scenarios\n"
                "  headroom scenarios burst > mine.yaml\n",
    .perform = perform,
};
