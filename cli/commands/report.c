// `headroom report`: draws the report of a result folder that an earlier command wrote.
#include "cli/report/report.h"
#include "cli/command.h"
#include "cli/interruption.h"
#include "cli/terminal.h"

static bool perform(struct call *call)
{
    // The check comes first, because opening a folder creates it if it is missing.
    const char *path = call->options.operands.items[0];
    if (!report_check(path, &call->error))
        return false;
    struct folder *folder = guarded_folder_open(path, false, &call->error);
    if (!folder)
        return false;

    bool written = report_write(folder, &call->warnings, &call->error);
    if (written) {
        const char *page =
            arena_format(&call->options.arena, "%s/report.html", folder_path(folder));
        terminal_paragraph(stdout, "", page);
    }
    guarded_folder_close(folder);
    return written;
}

const struct command REPORT_COMMAND = {
    .name = "report",
    .operands = "DIR",
    .min_operands = 1,
    .max_operands = 1,
    .summary = "Draw the report of a result folder",
    .details = "It writes DIR/report.html, and puts each plot in DIR/plots with its data and its\n"
               "gnuplot script. Any command with --out does the same, unless given --no-report.\n",
    .examples = "  headroom run burst --out results --no-report\n"
                "  headroom report results\n",
    .perform = perform,
};
