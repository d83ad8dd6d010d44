#include "cli/commands/stress_screen.h"

#include <ctype.h>
#include <math.h>
#include <string.h>

#include "base/util/memory.h"
#include "cli/summary/summary_sheet.h"
#include "cli/terminal.h"

static struct phrase number_of(int64_t count)
{
    return human_number((double)count);
}

static struct phrase count_of(int64_t count, const char *noun)
{
    return human_count((double)count, noun);
}

// As in "1m05s, holding 8/s".
static struct phrase time_and_activity(const struct load_progress *progress)
{
    struct phrase time = human_duration(floor(in_seconds(progress->now)));
    if (!*progress->activity)
        return time;
    return phrase_of("%s, %s", time.text, progress->activity);
}

// The caller frees it.
static char *status_line_of(const struct load_progress *progress)
{
    if (progress->is_interrupted)
        return memory_format(
            "Stopping: %s left on the head, %s in flight. Ctrl-C again leaves them",
            count_of(progress->stored, "job").text, number_of(progress->in_flight).text);

    if (progress->is_cleaning)
        return memory_format("%s: %s live, %s in all", time_and_activity(progress).text,
                             number_of(progress->pending + progress->running).text,
                             count_of(progress->stored, "job").text);

    if (progress->now < 0)
        return memory_format("Starting in %s",
                             human_duration(ceil(-in_seconds(progress->now))).text);

    return memory_format("%s: %s/%s sent, %s waiting, %s running; submit p99 %s; %s",
                         time_and_activity(progress).text, number_of(progress->sent).text,
                         number_of(progress->planned).text, number_of(progress->pending).text,
                         number_of(progress->running).text,
                         human_duration(progress->submit_p99).text,
                         count_of(progress->errors, "error").text);
}

void stress_show_progress(const struct load_progress *progress)
{
    char *line = status_line_of(progress);
    terminal_redraw(stderr, line);
    free(line);
}

void stress_clear_progress(void)
{
    if (terminal_is_live(stderr))
        terminal_redraw(stderr, "");
}

void stress_show_step(const json_t *ramp, const json_t *step)
{
    struct arena arena = {0};
    stress_clear_progress();
    terminal_paragraph(stderr, "", ramp_step_words(&arena, ramp, step));
    arena_free(&arena);
}

static bool needs_shell_quotes(const char *word)
{
    for (const char *next = word; *next; next++)
        if (!isalnum((unsigned char)*next) && !strchr("/:._-", *next))
            return true;
    return false;
}

// Appends a space and the word, quoted so that a shell reads it as it is.
static void append_shell_word(byte_array *command, const char *word)
{
    bytes_put(command, " ");
    if (!needs_shell_quotes(word)) {
        bytes_put(command, word);
        return;
    }

    bytes_put(command, "'");
    for (const char *next = word; *next; next++) {
        if (*next == '\'')
            bytes_put(command, "'\\''");
        else
            bytes_append(command, next, 1);
    }
    bytes_put(command, "'");
}

const char *stress_clean_command(struct call *call, const struct target *target, const char *run)
{
    static const enum option REPEATED[] = {OPTION_API,        OPTION_API_VERSION, OPTION_USER,
                                           OPTION_TOKEN_FILE, OPTION_CA_FILE,     OPTION_CERT,
                                           OPTION_KUBECONFIG, OPTION_CONTEXT,     OPTION_NAMESPACE};

    byte_array command = {0};
    bytes_put(&command, "headroom stress --clean");
    append_shell_word(&command, run);
    if (!target->kubeconfig.server) {
        append_shell_word(&command, "--target");
        append_shell_word(&command, target->http.url);
    }

    for (size_t index = 0; index < LENGTH(REPEATED); index++) {
        const char *value = option_value(&call->options, REPEATED[index]);
        if (value) {
            append_shell_word(&command, OPTIONS[REPEATED[index]].name);
            append_shell_word(&command, value);
        }
    }

    // A header may hold a secret, so its value is left for the user to fill in.
    if (option_given(&call->options, OPTION_HEADER))
        bytes_put(&command, " --header ...");

    const char *text = arena_text(&call->options.arena, command.items);
    array_free(&command);
    return text;
}
