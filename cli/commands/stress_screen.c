#include "cli/commands/stress_screen.h"

#include <ctype.h>
#include <math.h>
#include <string.h>

#include "cli/summary/view.h"
#include "cli/terminal.h"

static struct phrase number(int64_t count)
{
    return human_number((double)count);
}

void screen_pulse(const struct pulse *pulse)
{
    struct arena arena = {0};
    const char *line =
        arena_format(&arena, "Starting in %s", human_duration(ceil(-in_seconds(pulse->now))).text);
    const char *stage =
        arena_format(&arena, "%s%s%s", human_duration(floor(in_seconds(pulse->now))).text,
                     *pulse->stage ? ", " : "", pulse->stage);
    if (pulse->is_interrupted)
        line = arena_format(
            &arena, "Stopping: %s left on the head, %s in flight. Ctrl-C again leaves them",
            human_count((double)pulse->stored, "job").text, number(pulse->in_flight).text);
    else if (pulse->is_cleaning)
        line = arena_format(&arena, "%s: %s live, %s in all", stage,
                            number(pulse->waiting + pulse->running).text,
                            human_count((double)pulse->stored, "job").text);
    else if (pulse->now >= 0)
        line = arena_format(&arena, "%s: %s/%s sent, %s waiting, %s running; submit p99 %s; %s",
                            stage, number(pulse->sent).text, number(pulse->planned).text,
                            number(pulse->waiting).text, number(pulse->running).text,
                            human_duration(pulse->submit_p99).text,
                            human_count((double)pulse->errors, "error").text);
    terminal_redraw(stderr, line);
    arena_free(&arena);
}

void screen_clear(void)
{
    if (terminal_is_live(stderr))
        terminal_redraw(stderr, "");
}

void screen_step(const json_t *ramp, const json_t *step)
{
    struct arena arena = {0};
    screen_clear();
    terminal_paragraph(stderr, "", view_step_words(&arena, ramp, step));
    arena_free(&arena);
}

static const char *shell_word(struct arena *arena, const char *text)
{
    const char *next = text;
    while (isalnum((unsigned char)*next) || (*next && strchr("/:._-", *next)))
        next++;
    if (!*next)
        return text;
    const char *quoted = "'";
    for (next = text; *next; next++)
        quoted = arena_format(arena, *next == '\'' ? "%s'\\%c'" : "%s%c", quoted, *next);
    return arena_format(arena, "%s'", quoted);
}

const char *clean_command(struct call *call, const struct target *target, const char *run)
{
    static const enum option REPEATED[] = {OPTION_API,        OPTION_API_VERSION, OPTION_USER,
                                           OPTION_TOKEN_FILE, OPTION_CA_FILE,     OPTION_CERT};
    struct arena *arena = &call->options.arena;
    const char *command = arena_format(arena, "headroom stress --clean %s --target %s", run,
                                       shell_word(arena, target->access.url));
    for (size_t index = 0; index < LENGTH(REPEATED); index++) {
        const char *value = option_value(&call->options, REPEATED[index]);
        if (value)
            command = arena_format(arena, "%s %s %s", command, OPTIONS[REPEATED[index]].name,
                                   shell_word(arena, value));
    }
    return option_given(&call->options, OPTION_HEADER)
               ? arena_format(arena, "%s --header ...", command)
               : command;
}
