#include <errno.h>
#include <signal.h>
#include <string.h>

#include "base/util/format.h"
#include "base/util/memory.h"
#include "base/util/names.h"
#include "base/util/version.h"
#include "cli/command.h"
#include "cli/interruption.h"
#include "cli/terminal.h"

static const struct command *const COMMANDS[] = {
    &RUN_COMMAND,    &SHOW_COMMAND,  &EXPLAIN_COMMAND,  &SWEEP_COMMAND,
    &PLAN_COMMAND,   &PACK_COMMAND,  &SERVE_COMMAND,    &STRESS_COMMAND,
    &REPORT_COMMAND, &MERGE_COMMAND, &SCENARIOS_COMMAND};

static void print_overview(FILE *file)
{
    fputs("Headroom tells you what your GPU cluster will do before it does it.\n\n"
          "Usage: headroom COMMAND [ARGUMENTS]\n\nCommands:\n",
          file);
    for (size_t index = 0; index < LENGTH(COMMANDS); index++)
        fprintf(file, "  %-11s%s\n", COMMANDS[index]->name, COMMANDS[index]->summary);
    fputs("\nExamples:\n"
          "  headroom run burst\n"
          "  headroom plan capacity --vary cluster.h100.nodes=4..32 --goal 'wait.p95<30m' --out "
          "plan\n"
          "  headroom scenarios burst > mine.yaml\n"
          "  headroom run --help\n"
          "  headroom --version\n\n"
          "Exit status: 0 fine; 1 a goal or an audit failed; 2 bad arguments or input;\n"
          "3 the surroundings failed, such as a full disk.\n",
          file);
}

static void print_help(const struct command *command)
{
    printf("%s.\n\nUsage: headroom %s %s%s\n\n%s\nOptions:\n", command->summary, command->name,
           command->operands, command->options ? " [OPTIONS]" : "", command->details);
    for (size_t option = 0; option < OPTION_COUNT; option++) {
        const struct option_type *type = &OPTIONS[option];
        if ((command->options | TAKES(HELP)) >> option & 1)
            printf("  %-23s  %s\n",
                   phrase_of("%s %s", type->name, type->value ? type->value : "").text, type->help);
    }
    printf("\nExamples:\n%s", command->examples);
}

static bool perform(const char *name, char **words, struct call *call)
{
    const char *names[LENGTH(COMMANDS)];
    for (size_t index = 0; index < LENGTH(COMMANDS); index++)
        names[index] = COMMANDS[index]->name;
    uint32_t index = names_choose(NAMES(names), name, "command", &call->error);
    if (index == NO_INDEX)
        return false;
    const struct command *command = COMMANDS[index];
    if (!options_parse(&call->options, name, command->options, words, &call->error))
        return false;
    const word_array *operands = &call->options.operands;
    if (option_given(&call->options, OPTION_HELP)) {
        print_help(command);
        return true;
    }
    if (operands->count < command->min_operands)
        return fail(&call->error, "`%s` needs %s; see `headroom %s --help`", name,
                    command->operands, name);
    if (operands->count > command->max_operands)
        return fail(&call->error, "'%.200s' is one argument too many; see `headroom %s --help`",
                    operands->items[command->max_operands], name);
    return command->perform(call);
}

static bool dispatch(char **words, struct call *call)
{
    bool wants_help = strcmp(words[0], "help") == 0 || strcmp(words[0], "--help") == 0 ||
                      strcmp(words[0], "-h") == 0;
    if (wants_help && words[1])
        return perform(words[1], (char *[]){"--help", NULL}, call);
    if (wants_help)
        print_overview(stdout);
    else if (strcmp(words[0], "--version") == 0)
        puts("headroom " HEADROOM_VERSION);
    else
        return perform(words[0], words + 1, call);
    return true;
}

int main(int count, char **words)
{
    memory_prefer_reuse();
    interruption_prepare();
    setvbuf(stderr, NULL, _IOLBF, 0);
    if (count < 2) {
        print_overview(stderr);
        return STATUS_BAD_INPUT;
    }
    struct call call = {0};
    bool done = dispatch(words + 1, &call);
    if ((fflush(stdout) != 0 || ferror(stdout)) && done)
        done = fail_surroundings(&call.error, "cannot write the output: %s", strerror(errno));
    if (intern_count(&call.warnings.texts) > call.warnings_printed && done &&
        terminal_is_live(stdout) && terminal_is_live(stderr))
        fputc('\n', stderr);
    call_print_warnings(&call);
    if (!done) {
        terminal_put(stderr, call.error.text);
        fputc('\n', stderr);
    }
    options_free(&call.options);
    warnings_free(&call.warnings);
    if (call.signal) { // so that a shell's loop ends too
        signal(call.signal, SIG_DFL);
        raise(call.signal);
    }
    if (!done)
        return call.error.surroundings ? STATUS_SURROUNDINGS : STATUS_BAD_INPUT;
    return call.unmet ? STATUS_UNMET : STATUS_FINE;
}
