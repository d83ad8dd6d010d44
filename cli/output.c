#include "cli/output.h"

#include "base/util/memory.h"
#include "cli/interruption.h"
#include "cli/print.h"
#include "cli/report/report.h"
#include "cli/summary/view.h"
#include "cli/terminal.h"
#include "sim/scenario/saved.h"

bool output_open(struct output *output, struct call *call, const struct inputs *inputs,
                 const struct scenario *scenario)
{
    const char *path = option_value(&call->options, OPTION_OUT);
    if (!path)
        return true;
    if (!(output->folder = guarded_folder_open(path, true, &call->error)))
        return false;
    const char *input;
    // A saved scenario may be run again in place, for the new result saves it too.
    for (size_t index = 0; inputs && (input = file_cache_path(&inputs->file_cache, index)); index++)
        if (folder_holds(output->folder, input) && strcmp(basename(input), "scenario.yaml") != 0)
            return fail(&call->error,
                        "%s is an input, and the new result would replace it; name another folder",
                        input);
    char *yaml = inputs ? scenario_yaml(scenario, &call->error) : NULL;
    if (yaml) {
        const char *name = basename(inputs->name);
        name = json_is_utf8(name) ? name : "a file";
        output->scenario =
            memory_format(REPORT_SOURCE_MARK "%.*s\n%s", (int)strcspn(name, "\n\r"), name, yaml);
    }
    free(yaml);
    return (!inputs || output->scenario) && folder_check(output->folder, &call->error);
}

static bool add_warnings(struct folder *folder, const struct warnings *warnings,
                         struct error *error)
{
    FILE *file = folder_add(folder, "warnings.txt", error);
    for (size_t index = 0; file && index < intern_count(&warnings->texts); index++) {
        terminal_put(file, intern_at(&warnings->texts, index));
        fputc('\n', file);
    }
    return file;
}

static bool commit(const struct output *output, struct call *call)
{
    struct error *error = &call->error;
    if (intern_count(&call->warnings.texts) > 0 &&
        !add_warnings(output->folder, &call->warnings, error))
        return false;
    FILE *file = folder_add(output->folder, "scenario.yaml", error);
    if (!file)
        return false;
    fprintf(file, "%s\n", output->scenario);
    if (!(file = folder_add(output->folder, "summary.json", error)))
        return false;
    json_write(output->summary, file);
    return folder_commit(output->folder, error);
}

static void print_summary(const struct output *output, const char *name, bool has_report)
{
    struct sheet sheet = {0};
    view_summary(&sheet, output->summary, name);
    sheet_gap(&sheet);
    if (sheet.answer_label)
        sheet_fact(&sheet, sheet.answer_label, sheet.answer);
    if (output->folder)
        sheet_fact(
            &sheet, has_report ? "Report" : "Results",
            say(&sheet, "%s%s", folder_path(output->folder), has_report ? "/report.html" : ""));
    print_sheet(&sheet);
    sheet_free(&sheet);
}

bool output_finish(struct output *output, struct call *call, const char *name)
{
    if (output->folder && !commit(output, call))
        return false;
    bool wants_report = output->folder && !option_given(&call->options, OPTION_NO_REPORT);
    bool has_report = wants_report && report_write(output->folder, &call->warnings, &call->error);
    if (option_given(&call->options, OPTION_JSON))
        json_write(output->summary, stdout);
    else
        print_summary(output, name, has_report);
    return has_report == wants_report;
}

void output_free(struct output *output)
{
    guarded_folder_close(output->folder);
    free(output->scenario);
    json_decref(output->summary);
}
