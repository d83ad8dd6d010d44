#include "cli/report/report.h"
#include "cli/command.h"
#include "cli/interruption.h"
#include "cli/terminal.h"

static bool perform(struct call *call)
{
    const char *path = call->options.operands.items[0];
    struct folder *folder =
        report_check(path, &call->error) ? guarded_folder_open(path, false, &call->error) : NULL;
    bool done = folder && report_write(folder, &call->warnings, &call->error);
    if (done)
        terminal_paragraph(
            stdout, "", arena_format(&call->options.arena, "%s/report.html", folder_path(folder)));
    guarded_folder_close(folder);
    return done;
}

const struct command REPORT_COMMAND = {
    .name = "report",
    .operands = "DIR",
    .min_operands = 1,
    .max_operands = 1,
    .summary = "Draw the report of a result folder",
    .details = "It writes DIR/report.html, and in DIR/plots each plot with its data and its "
               "gnuplot script.\n"
               "Every --out does this too, unless with --no-report.\n",
    .examples = "  headroom run burst --out results --no-report\n"
                "  headroom report results\n",
    .perform = perform,
};
