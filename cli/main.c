// The program's entry: finds the command, parses its options, runs it, and reports how it ended.
#include <errno.h>
#include <string.h>

#include "base/util/format.h"
#include "base/util/names.h"
#include "base/util/version.h"
#include "cli/command.h"
#include "cli/interruption.h"
#include "cli/junit.h"
#include "cli/terminal.h"

// In the order in which --help lists them.
static const struct command *const COMMANDS[] = {
    &RUN_COMMAND,      &SHOW_COMMAND,   &CAPTURE_COMMAND, &EXPLAIN_COMMAND, &WHEN_COMMAND,
    &BACKTEST_COMMAND, &SWEEP_COMMAND,  &PLAN_COMMAND,    &COMPARE_COMMAND, &PACK_COMMAND,
    &SERVE_COMMAND,    &STRESS_COMMAND, &REPORT_COMMAND,  &MERGE_COMMAND,   &SCENARIOS_COMMAND};

// The manual page and the shell completion in scripts/packaging/ parse the output of this function
// and the next, so they depend on the headings and the indentation.
static void print_overview(FILE *file)
{
    fputs("Headroom tells you what your GPU cluster will do before it does it.\n\n"
          "Usage: headroom COMMAND [ARGUMENTS]\n\n"
          "Commands:\n",
          file);
    for (size_t index = 0; index < LENGTH(COMMANDS); index++)
        fprintf(file, "  %-11s%s\n", COMMANDS[index]->name, COMMANDS[index]->summary);

    fputs("\nExamples:\n"
          "  headroom run burst\n"
          "  headroom plan capacity --vary cluster.h100.nodes=4..32 --goal 'wait.p95<30m'"
          " --out plan\n"
          "  headroom scenarios burst > mine.yaml\n"
          "  headroom run --help\n"
          "  headroom --version\n\n"
          "Exit status: 0 success; 1 a goal was missed or an audit failed;\n"
          "2 bad arguments or input; 3 a failure of the system, such as a full disk.\n",
          file);
}

static void print_command_help(const struct command *command)
{
    printf("%s.\n\n", command->summary);
    if (!command->perform) {
        fputs(command->details, stdout);
        return;
    }

    printf("Usage: headroom %s %s%s\n\n", command->name, command->operands,
           command->options ? " [OPTIONS]" : "");
    printf("%s\n", command->details);

    printf("Options:\n");
    for (enum option option = 0; option < OPTION_COUNT; option++) {
        if (!option_set_has(command->options | TAKES(HELP), option))
            continue;
        const struct option_type *type = &OPTIONS[option];
        struct phrase usage = phrase_of("%s %s", type->name, type->value ? type->value : "");
        printf("  %-23s  %s\n", usage.text, type->help);
    }

    printf("\nExamples:\n%s", command->examples);
}

static const struct command *find_command(const char *name, struct error *error)
{
    const char *names[LENGTH(COMMANDS)];
    for (size_t index = 0; index < LENGTH(COMMANDS); index++)
        names[index] = COMMANDS[index]->name;

    uint32_t index = names_choose(NAMES(names), name, "command", error);
    if (index == NO_INDEX)
        return NULL;
    return COMMANDS[index];
}

static bool check_operands(const struct command *command, const word_array *operands,
                           struct error *error)
{
    if (operands->count < command->min_operands)
        return fail(error, "`%s` needs %s; see `headroom %s --help`", command->name,
                    command->operands, command->name);
    if (operands->count > command->max_operands)
        return fail(error, "'%.200s' is one argument too many; see `headroom %s --help`",
                    operands->items[command->max_operands], command->name);
    return true;
}

static bool run_command(const char *name, char **words, struct call *call)
{
    const struct command *command = find_command(name, &call->error);
    if (!command)
        return false;

    bool is_parsed = options_parse(&call->options, name, command->options, words, &call->error);
    if (is_parsed && option_given(&call->options, OPTION_HELP)) {
        print_command_help(command);
        return true;
    }

    if (!command->perform)
        return fail(&call->error, "`%s` was left out of this build; see `headroom %s --help`", name,
                    name);
    if (!is_parsed)
        return false;
    if (!check_operands(command, &call->options.operands, &call->error))
        return false;
    junit_remove_earlier(call);
    return command->perform(call);
}

// `words` are the arguments after the program's name. There is at least one.
static bool dispatch(char **words, struct call *call)
{
    const char *first = words[0];
    if (strcmp(first, "--version") == 0) {
        puts("headroom " HEADROOM_VERSION);
        return true;
    }

    bool wants_help =
        strcmp(first, "help") == 0 || strcmp(first, "--help") == 0 || strcmp(first, "-h") == 0;
    if (!wants_help)
        return run_command(first, words + 1, call);

    // `headroom help COMMAND` means `headroom COMMAND --help`.
    if (words[1])
        return run_command(words[1], (char *[]){"--help", NULL}, call);
    print_overview(stdout);
    return true;
}

static void print_warnings_and_error(struct call *call, bool succeeded)
{
    // Where both streams go to a screen, a blank line sets the warnings apart from the result.
    bool on_screen = terminal_is_live(stdout) && terminal_is_live(stderr);
    if (succeeded && on_screen && call_has_unprinted_warnings(call))
        fputc('\n', stderr);
    call_print_warnings(call);

    if (!succeeded) {
        terminal_put(stderr, call->error.text);
        fputc('\n', stderr);
    }
}

static enum status exit_status(const struct call *call, bool succeeded)
{
    if (!succeeded)
        return call->error.is_environment ? STATUS_SURROUNDINGS : STATUS_BAD_INPUT;
    return call->unmet ? STATUS_UNMET : STATUS_FINE;
}

int main(int argc, char **argv)
{
    interruption_prepare();
    setvbuf(stderr, NULL, _IOLBF, 0);
    if (argc < 2) {
        print_overview(stderr);
        return STATUS_BAD_INPUT;
    }

    struct call call = {0};
    bool succeeded = dispatch(argv + 1, &call);

    // No command checks its own writes to standard output.
    int flush_status = fflush(stdout);
    if (succeeded && (flush_status != 0 || ferror(stdout)))
        succeeded = fail_environment(&call.error, "cannot write the output: %s", strerror(errno));

    print_warnings_and_error(&call, succeeded);
    options_free(&call.options);
    warnings_free(&call.warnings);

    if (call.signal)
        interruption_raise(call.signal);
    return (int)exit_status(&call, succeeded);
}
