#include "cli/output.h"

#include "base/util/memory.h"
#include "base/util/utf8.h"
#include "cli/interruption.h"
#include "cli/junit.h"
#include "cli/print.h"
#include "cli/report/report.h"
#include "cli/summary/summary_sheet.h"
#include "cli/terminal.h"
#include "sim/scenario/scenario_save.h"
#include "sim/scenario/site/capture_note.h"

static bool check_no_input_is_replaced(const struct folder *folder, const struct inputs *inputs,
                                       struct error *error)
{
    for (size_t index = 0;; index++) {
        const char *path = file_cache_path(&inputs->file_cache, index);
        if (!path)
            return true;

        // A saved scenario may be run again in place, because the new result saves it too.
        bool is_saved_scenario = strcmp(basename(path), "scenario.yaml") == 0;
        if (folder_holds(folder, path) && !is_saved_scenario)
            return fail(error,
                        "%s is an input, and the new result would replace it; name another folder",
                        path);
    }
}

// The scenario as YAML, under a comment that names its source. The caller frees it.
static char *saved_scenario_text(const struct inputs *inputs, const struct scenario *scenario,
                                 struct error *error)
{
    char *yaml = scenario_to_yaml(scenario, error);
    if (!yaml)
        return NULL;

    // A file's name may hold any bytes, but a YAML comment must be one line of UTF-8.
    const char *name = basename(inputs->name);
    char *text =
        memory_format(REPORT_SOURCE_MARK "%.*s\n%s", (int)strcspn(name, "\n\r"), name, yaml);
    utf8_repair(text);

    free(yaml);
    return text;
}

bool output_open(struct output *output, struct call *call, const struct inputs *inputs,
                 const struct scenario *scenario)
{
    const char *path = option_value(&call->options, OPTION_OUT);
    if (!path)
        return junit_check(call);

    output->folder = guarded_folder_open(path, true, &call->error);
    if (!output->folder)
        return false;
    if (folder_lists(output->folder, CAPTURE_NOTE_FILE))
        return fail(&call->error,
                    "%s holds a capture, which the result would replace; name another folder",
                    path);

    if (inputs) {
        if (!check_no_input_is_replaced(output->folder, inputs, &call->error))
            return false;
        output->scenario = saved_scenario_text(inputs, scenario, &call->error);
        if (!output->scenario)
            return false;
    }

    // The file of --junit may lie in the folder that has just been made.
    return folder_check(output->folder, &call->error) && junit_check(call);
}

static bool add_warnings_file(struct folder *folder, const struct warnings *warnings,
                              struct error *error)
{
    size_t count = intern_count(&warnings->texts);
    if (count == 0)
        return true;

    FILE *file = folder_add(folder, "warnings.txt", error);
    if (!file)
        return false;
    for (size_t index = 0; index < count; index++) {
        terminal_put(file, intern_at(&warnings->texts, index));
        fputc('\n', file);
    }
    return true;
}

static bool commit_result(const struct output *output, struct call *call)
{
    struct error *error = &call->error;
    if (!add_warnings_file(output->folder, &call->warnings, error))
        return false;

    if (output->scenario) {
        FILE *scenario_file = folder_add(output->folder, "scenario.yaml", error);
        if (!scenario_file)
            return false;
        fprintf(scenario_file, "%s\n", output->scenario);
    }

    // The summary is added last, so a folder that has it has the whole result.
    FILE *summary_file = folder_add(output->folder, "summary.json", error);
    if (!summary_file)
        return false;
    json_write(output->summary, summary_file);

    return folder_commit(output->folder, error);
}

static void print_summary(const struct output *output, const char *scenario_name, bool has_report)
{
    struct sheet sheet = {0};
    sheet_fill(&sheet, output->summary, scenario_name);

    sheet_gap(&sheet);
    if (sheet.answer_label)
        sheet_fact(&sheet, sheet.answer_label, sheet_whole_answer(&sheet));
    if (has_report)
        sheet_fact(&sheet, "Report",
                   sheet_format(&sheet, "%s/report.html", folder_path(output->folder)));
    else if (output->folder)
        sheet_fact(&sheet, "Results", folder_path(output->folder));

    print_sheet(&sheet);
    sheet_free(&sheet);
}

static bool write_junit(const struct output *output, struct call *call, const char *scenario_name)
{
    if (!option_given(&call->options, OPTION_JUNIT))
        return true;

    struct sheet sheet = {0};
    sheet_fill(&sheet, output->summary, scenario_name);
    bool is_written = junit_write(call, &sheet, output->summary);
    sheet_free(&sheet);
    return is_written;
}

bool output_finish(struct output *output, struct call *call, const char *scenario_name)
{
    if (output->folder && !commit_result(output, call))
        return false;

    bool wants_report = output->folder && !option_given(&call->options, OPTION_NO_REPORT);
    bool has_report = false;
    if (wants_report)
        has_report = report_write(output->folder, &call->warnings, &call->error);

    // The summary is printed even if the report failed, because the result itself is sound.
    if (option_given(&call->options, OPTION_JSON))
        json_write(output->summary, stdout);
    else
        print_summary(output, scenario_name, has_report);
    return write_junit(output, call, scenario_name) && (has_report || !wants_report);
}

void output_free(struct output *output)
{
    guarded_folder_close(output->folder);
    free(output->scenario);
    json_decref(output->summary);
}
