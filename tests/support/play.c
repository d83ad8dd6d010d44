#include "tests/support/play.h"

#include "base/io/doc_read.h"
#include "base/util/format.h"
#include "base/util/memory.h"
#include "sim/audit/audit.h"
#include "sim/results/figures.h"

struct play *play_prepare(const char *yaml)
{
    struct play *play = memory_zeroed(1, sizeof *play);
    const struct doc *root = NULL;
    struct error error;
    file_cache_init(&play->file_cache, NULL);
    require(doc_read(yaml, (struct origin){"test", 1}, &play->arena, &root, &error) &&
                scenario_read(&play->scenario, root, &play->file_cache, &error) &&
                replication_prepare(&play->trial, &play->scenario, 0, 1, &play->file_cache, NULL,
                                    &error),
            "%s\nin %s", error.text, yaml);
    return play;
}

struct play *play_run(const char *format, ...)
{
    char *yaml = NULL;
    va_list arguments;
    va_start(arguments, format);
    int length = vasprintf(&yaml, format, arguments);
    va_end(arguments);
    require(length >= 0, "out of memory");
    struct play *play = play_prepare(yaml);
    free(yaml);
    struct error error;
    play->trial.config.keeps_history = true;
    require(replication_run(&play->trial, &error), "%s", error.text);
    return play;
}

void play_destroy(struct play *play)
{
    replication_free(&play->trial);
    scenario_free(&play->scenario);
    file_cache_free(&play->file_cache);
    arena_free(&play->arena);
    free(play);
}

double play_figure(const struct play *play, const char *name)
{
    json_t *figures = figures_of(&play->trial);
    double value = json_figure(figures, name);
    json_decref(figures);
    return value;
}

static void tell_attempts(const struct history *history, size_t job, struct error *told)
{
    const char *joint = "";
    for (size_t index = 0; index < history->attempts.count; index++) {
        const struct attempt *attempt = &history->attempts.items[index];
        if (attempt->job != job)
            continue;
        error_append(told, "%s%s-%s", joint, exact_seconds(attempt->start).text,
                     attempt->end == NEVER ? "" : exact_seconds(attempt->end).text);
        for (size_t attempt_node = 0; attempt_node < attempt->attempt_node_count; attempt_node++)
            error_append(
                told, " n%u",
                history->attempt_nodes.items[attempt->first_attempt_node + attempt_node].node);
        joint = " + ";
    }
}

void expect_transcript(struct play *play, const char *wanted)
{
    const struct schedule *schedule = &play->trial.schedule;
    struct error told = {0};
    for (size_t job = 0; job < schedule->submitted; job++) {
        error_append(&told, "%s", job ? ", " : "");
        tell_attempts(&schedule->history, job, &told);
        if (schedule->states[job] != JOB_COMPLETED)
            error_append(&told, "(%s)", JOB_STATE_NAMES[schedule->states[job]]);
    }
    assert_string_equal(told.text, wanted);
    assert_int_equal(audit(&play->trial.config, schedule).count, 0);
    play_destroy(play);
}
