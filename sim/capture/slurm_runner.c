#include "sim/capture/slurm_runner.h"

#include <string.h>
#include <unistd.h>

#include "base/io/child.h"
#include "base/util/format.h"
#include "base/util/names.h"
#include "base/util/strings.h"
#include "base/util/units.h"

typedef ARRAY(const char *) word_list;

// The starts of the variables that change what a command prints, or which cluster it asks. The
// others stay, since SLURM_CONF, SLURM_JWT or a site's own may be needed to reach Slurm at all.
static const char *const UNWANTED_VARIABLES[] = {
    "SACCT_",
    "SACCTMGR_",
    "SCONTROL_",
    "SSHARE_",
    "SQUEUE_",
    "SINFO_",
    "SLURM_CLUSTERS=",
    "SLURM_TIME_FORMAT=",
    "SLURM_JSON=",
    "SLURM_YAML=",
    "SLURM_TOPO_LEN=",
    "SLURM_BITSTR_LEN=",
    "TZ=",
    "SLURM_DEBUG_FLAGS=",
    "LC_",
    "LANGUAGE=",
};

static bool is_unwanted(const char *variable)
{
    for (size_t index = 0; index < LENGTH(UNWANTED_VARIABLES); index++) {
        const char *start = UNWANTED_VARIABLES[index];
        if (starts_with(variable, start))
            return true;
    }
    return false;
}

void slurm_runner_init(struct slurm_runner *runner, int64_t timeout)
{
    *runner = (struct slurm_runner){.timeout = timeout};
    for (char **variable = environ; *variable; variable++)
        if (!is_unwanted(*variable))
            array_push(&runner->environment, *variable);

    for (char *rest = arena_text(&runner->arena, SLURM_RUNNER_SETTINGS); rest;) {
        const char *setting = strsep(&rest, " ");
        array_push(&runner->environment, setting);
    }
    array_push(&runner->environment, NULL);
}

void slurm_runner_free(struct slurm_runner *runner)
{
    array_free(&runner->environment);
    array_free(&runner->programs);
    arena_free(&runner->arena);
}

static struct slurm_program *program_named(struct slurm_runner *runner, const char *name)
{
    uint32_t place = names_find(NAMES_OF(runner->programs.items, runner->programs.count), name);
    if (place != NO_INDEX)
        return &runner->programs.items[place];

    array_push(&runner->programs, (struct slurm_program){.name = name});
    return &array_last(&runner->programs);
}

// Slurm's last line is the one that gives the cause. Some commands print it as their output.
static const char *last_words(struct child *child)
{
    char *text = *child->err ? child->err : child->out;
    size_t length = strlen(text);
    while (length > 0 && text[length - 1] == '\n')
        length--;
    text[length] = '\0';

    const char *line_end = strrchr(text, '\n');
    const char *line = line_end ? line_end + 1 : text;
    bool is_data = text == child->out && line_end;
    return is_data ? "" : line + strspn(line, " ");
}

static void describe_failure(struct slurm_runner *runner, struct slurm_program *program,
                             struct child *child, struct error *error)
{
    if (!child->started) {
        error_write(error, true, "is not on the PATH");
    } else if (child->timed_out) {
        error_write(error, true, "gave no answer in %s (--timeout allows it more)",
                    human_duration(in_seconds(runner->timeout)).text);
    } else {
        const char *cause = last_words(child);
        error_write(error, true, *cause ? "failed with \"%.200s\"" : "failed%s", cause);
    }

    if (!child->started || (child->timed_out && !program->has_just_answered))
        program->why_given_up = arena_text(&runner->arena, error->text);
}

static char *run_words(struct slurm_runner *runner, const char *const *words, struct error *error)
{
    struct slurm_program *program = program_named(runner, words[0]);
    if (program->why_given_up) {
        error_write(error, true, "%s", program->why_given_up);
        return NULL;
    }

    struct child_limits limits = {.environment = runner->environment.items,
                                  .timeout = runner->timeout};
    struct child child = child_run_within(words, limits);

    // sacctmgr and sshare end with success even when they were refused.
    bool is_refused = strstr(child.err, "ermission denied") || strstr(child.err, "Problem getting");
    bool has_rows = strchr(child.out, '\n') != strrchr(child.out, '\n');

    char *output = NULL;
    if (child.succeeded && (has_rows || !is_refused)) {
        output = child.out;
        child.out = NULL;
    } else {
        describe_failure(runner, program, &child, error);
    }

    program->has_just_answered = !child.timed_out;
    child_free(&child);
    return output;
}

char *slurm_runner_run(struct slurm_runner *runner, const char *command, struct error *error)
{
    word_list words = {0};
    char *rest = arena_text(&runner->arena, command);
    do {
        const char *word = strsep(&rest, " ");
        array_push(&words, word);
    } while (rest);
    array_push(&words, NULL);

    char *output = run_words(runner, words.items, error);
    array_free(&words);
    return output;
}
