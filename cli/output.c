#include "cli/output.h"

#include "cli/terminal.h"

bool output_open(struct call *call, const struct inputs *inputs, struct folder **folder)
{
    const char *path = option_value(&call->options, OPTION_OUT);
    if (!path)
        return true;
    if (!(*folder = folder_open(path, &call->error)))
        return false;
    const char *input;
    // A saved scenario may be run again in place, for the new result saves it too.
    for (size_t index = 0; (input = shelf_path(&inputs->shelf, index)); index++)
        if (folder_holds(*folder, input) && strcmp(basename(input), "scenario.yaml") != 0)
            return fail(&call->error,
                        "%s is an input, and the new result would replace it; name another folder",
                        input);
    return true;
}

bool output_commit(struct call *call, struct folder *folder, const struct scenario *scenario,
                   const json_t *summary)
{
    if (!folder)
        return true;
    FILE *file = folder_add(folder, "scenario.yaml", &call->error);
    if (!file || !scenario_write(scenario, file, &call->error) ||
        !(file = folder_add(folder, "summary.json", &call->error)))
        return false;
    json_write(summary, file);
    return folder_commit(folder, &call->error);
}

void output_announce(const struct call *call)
{
    const char *path = option_value(&call->options, OPTION_OUT);
    if (path) {
        putchar('\n');
        terminal_paragraph(stdout, "Results       ", path);
    }
}
