#include "tests/support/play.h"

#include <stdio.h>

#include "base/io/doc_read.h"
#include "base/util/format.h"
#include "base/util/memory.h"
#include "sim/audit/audit.h"
#include "sim/results/figures.h"

struct play *play_prepare(const char *yaml)
{
    struct play *play = memory_zeroed(1, sizeof *play);
    file_cache_init(&play->file_cache, NULL);

    const struct doc *root = NULL;
    struct origin origin = {"test", 1};
    struct error error;
    if (!doc_read(yaml, origin, &play->arena, &root, &error))
        give_up("%s\nin %s", error.text, yaml);
    if (!scenario_read(&play->scenario, root, &play->file_cache, &error))
        give_up("%s\nin %s", error.text, yaml);
    if (!replication_prepare(&play->run, &play->scenario, 0, 1, &play->file_cache, NULL, &error))
        give_up("%s\nin %s", error.text, yaml);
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
    play->run.config.keeps_history = true;
    require(replication_run(&play->run, &error), "%s", error.text);
    return play;
}

void play_destroy(struct play *play)
{
    replication_free(&play->run);
    scenario_free(&play->scenario);
    file_cache_free(&play->file_cache);
    arena_free(&play->arena);
    free(play);
}

double play_figure(const struct play *play, const char *name)
{
    json_t *figures = figures_of(&play->run);
    double value = json_number_at(figures, name);
    json_decref(figures);
    return value;
}

static void write_attempt(FILE *text, const struct history *history, const struct attempt *attempt)
{
    fprintf(text, "%s-", exact_seconds(attempt->start).text);
    if (attempt->end != NEVER)
        fputs(exact_seconds(attempt->end).text, text);

    for (size_t index = 0; index < attempt->attempt_node_count; index++)
        fprintf(text, " n%u",
                history->attempt_nodes.items[attempt->first_attempt_node + index].node);
}

static void write_job(FILE *text, const struct schedule *schedule, size_t job)
{
    const struct history *history = &schedule->history;
    const char *separator = "";
    for (size_t index = 0; index < history->attempts.count; index++) {
        const struct attempt *attempt = &history->attempts.items[index];
        if (attempt->job != job)
            continue;
        fputs(separator, text);
        write_attempt(text, history, attempt);
        separator = " + ";
    }

    if (schedule->states[job] != JOB_COMPLETED)
        fprintf(text, "(%s)", JOB_STATE_NAMES[schedule->states[job]]);
}

void expect_transcript(struct play *play, const char *wanted)
{
    const struct schedule *schedule = &play->run.schedule;
    char *transcript = NULL;
    size_t size = 0;
    FILE *text = memory_checked(open_memstream(&transcript, &size));
    for (size_t job = 0; job < schedule->submitted; job++) {
        if (job > 0)
            fputs(", ", text);
        write_job(text, schedule, job);
    }
    fclose(text);

    assert_string_equal(transcript, wanted);
    assert_int_equal(audit(&play->run.config, schedule).count, 0);
    free(transcript);
    play_destroy(play);
}
