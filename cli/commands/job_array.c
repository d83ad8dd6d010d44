// Each task of the array runs this same program as `sweep --shard I/N`. The tasks and this process
// share the work area of --out, which holds:
//
//   shard.sh      the batch script
//   shard-I/      the result of shard I
//   shard-I.log   what the task of shard I printed
//   array         "FINGERPRINT/N ID": which sweep was last submitted, and the id of its job array
//
// This process learns of progress by looking at the shards' folders, which costs the controller
// nothing. It asks squeue only now and then, to notice an array that has ended with shards missing.
#include "cli/commands/job_array.h"

#include <errno.h>
#include <signal.h>
#include <time.h>
#include <unistd.h>

#include "base/io/text.h"
#include "cli/commands/job_array_options.h"
#include "cli/commands/slurm_client.h"
#include "sim/study/shards.h"

enum {
    // The shards' folders are looked at once in each tick.
    TICKS_PER_SECOND = 4,
    TICK_NANOSECONDS = 1000000000 / TICKS_PER_SECOND,

    // The interval between calls of squeue grows by half each time, within these bounds.
    MIN_POLL_TICKS = TICKS_PER_SECOND,
    MAX_POLL_TICKS = 30 * TICKS_PER_SECOND,

    // After the array has ended, a shared file system gets this long to show the last shards.
    GRACE_TICKS = 3 * TICKS_PER_SECOND,

    // The wait is given up when squeue has failed this many times in a row.
    MAX_FAILED_POLLS = 20,
};

// Whatever a user wrote reaches the script as arguments, so no shell reads it as code.
static const char BATCH_SCRIPT[] =
    "#!/bin/sh\n"
    "program=$1 work=$2 shards=$3\n"
    "shift 3\n"
    "exec \"$program\" sweep --threads \"${SLURM_CPUS_ON_NODE:-1}\" --no-report \\\n"
    "    --shard \"$SLURM_ARRAY_TASK_ID/$shards\" --out \"$work/shard-$SLURM_ARRAY_TASK_ID\" "
    "\"$@\" >/dev/null\n";

struct job_array {
    const struct sweep *sweep;
    const struct options *sweep_options; // this process's command line
    struct job_array_options options;
    const char *work_folder; // an absolute path
    const char *id;          // Slurm's job id, once the array is submitted or found

    size_t shard_count;
    const char **shard_folders; // by shard
    bool *is_finished;          // by shard
    size_t unfinished_count;

    struct progress *progress; // or NULL
    struct arena *arena;
    struct error *error;
};

static const char *absolute_path(struct arena *arena, const char *path)
{
    char *resolved = realpath(path, NULL);
    const char *copy = arena_text(arena, resolved ? resolved : path);
    free(resolved);
    return copy;
}

static const char *work_path(const struct job_array *array, const char *name)
{
    return arena_format(array->arena, "%s/%s", array->work_folder, name);
}

static void lay_out_shards(struct job_array *array)
{
    // No shard is left without a run.
    size_t count = (size_t)min_i64((int64_t)array->options.shard_count,
                                   (int64_t)sweep_run_count(array->sweep));
    array->shard_count = count;
    array->unfinished_count = count;
    array->is_finished = arena_zeroed(array->arena, count, sizeof *array->is_finished);

    array->shard_folders = arena_zeroed(array->arena, count, sizeof *array->shard_folders);
    for (size_t index = 0; index < count; index++)
        array->shard_folders[index] = work_path(array, phrase_of("shard-%zu", index).text);
}

static void find_finished_shards(struct job_array *array)
{
    int64_t newly_finished = 0;
    for (size_t index = 0; index < array->shard_count; index++) {
        if (array->is_finished[index])
            continue;

        struct shard shard = {.index = index, .count = array->shard_count};
        if (shard_is_done(array->sweep, shard, array->shard_folders[index])) {
            array->is_finished[index] = true;
            array->unfinished_count--;
            newly_finished++;
        }
    }

    // Adding nothing still redraws the status line.
    progress_add(array->progress, newly_finished * STEPS_PER_RUN);
}

// The option that asks for a task for each unfinished shard, as in "--array=0-3,7-7%2".
static const char *array_option(const struct job_array *array)
{
    const char *option = "--array=";
    const char *separator = "";
    for (size_t first = 0; first < array->shard_count; first++) {
        if (array->is_finished[first])
            continue;

        size_t last = first;
        while (last + 1 < array->shard_count && !array->is_finished[last + 1])
            last++;
        option = arena_format(array->arena, "%s%s%zu-%zu", option, separator, first, last);
        separator = ",";
        first = last;
    }
    return arena_format(array->arena, "%s%s", option, array->options.throttle);
}

static const char *output_option(const struct job_array *array)
{
    // In this path Slurm takes % for a pattern, and a backslash turns all patterns off. If the
    // folder's name has either, the tasks go without logs.
    if (strpbrk(array->work_folder, "%\\"))
        return "--output=/dev/null";
    return arena_format(array->arena, "--output=%s/shard-%%a.log", array->work_folder);
}

// The last of two options wins, so the user's can replace the name and the log, but not the rest.
static void add_sbatch_options(const struct job_array *array, word_array *words)
{
    array_push(words, "--job-name=headroom");
    array_push(words, output_option(array));

    for (size_t index = 0; index < array->options.for_sbatch.count; index++)
        array_push(words, array->options.for_sbatch.items[index]);

    array_push(words, "--parsable");
    array_push(words, array_option(array));
    array_push(words, arena_format(array->arena, "--chdir=%s", absolute_path(array->arena, ".")));
}

// The arguments with which each task sets up the same sweep as this process.
static void add_sweep_arguments(const struct job_array *array, word_array *words)
{
    const struct options *options = array->sweep_options;
    for (size_t index = 0; index < options->overrides.count; index++) {
        const struct override *override = &options->overrides.items[index];
        array_push(words,
                   arena_format(array->arena, "--set=%s=%s", override->key, override->value));
    }

    static const enum option PASSED_ON[] = {OPTION_VARY, OPTION_GOAL, OPTION_THREADS};
    for (size_t row = 0; row < LENGTH(PASSED_ON); row++) {
        const char *name = OPTIONS[PASSED_ON[row]].name;
        const word_array *values = &options->values[PASSED_ON[row]];
        for (size_t index = 0; index < values->count; index++)
            array_push(words, arena_format(array->arena, "%s=%s", name, values->items[index]));
    }

    array_push(words, "--");
    array_push(words, options->operands.items[0]);
}

// On failure, errno says why.
static bool write_text_file(const char *path, const char *text)
{
    FILE *file = fopen(path, "we");
    if (!file)
        return false;

    bool written = fputs(text, file) >= 0;
    bool closed = fclose(file) == 0;
    return written && closed;
}

static bool submit(struct job_array *array)
{
    const char *script = work_path(array, "shard.sh");
    if (!write_text_file(script, BATCH_SCRIPT))
        return fail_environment(array->error, "cannot write %s: %s", script, strerror(errno));

    word_array words = {0};
    array_push(&words, "sbatch");
    add_sbatch_options(array, &words);

    // The script, its own three arguments, and then those that it passes on.
    array_push(&words, script);
    array_push(&words, absolute_path(array->arena, "/proc/self/exe"));
    array_push(&words, array->work_folder);
    array_push(&words, arena_format(array->arena, "%zu", array->shard_count));
    add_sweep_arguments(array, &words);
    array_push(&words, NULL);

    array->id = slurm_client_submit(words.items, array->arena, array->error);
    array_free(&words);
    return array->id != NULL;
}

// The contents of the file `array`. An array outlives a lost login, and this record lets the same
// command find it again.
struct array_record {
    const char *sweep_key;
    const char *id;
};

// Tells this sweep, in so many shards, from any other.
static struct phrase sweep_key(const struct job_array *array)
{
    return phrase_of("%llx/%zu", (unsigned long long)array->sweep->fingerprint, array->shard_count);
}

// Returns false if there is no record.
static bool read_record(const struct job_array *array, struct array_record *record)
{
    FILE *file = fopen(work_path(array, "array"), "re");
    if (!file)
        return false;

    char line[128];
    const char *space = NULL;
    if (fgets(line, sizeof line, file))
        space = strchr(line, ' ');
    fclose(file);
    if (!space)
        return false;

    record->sweep_key = arena_copy(array->arena, line, (size_t)(space - line));
    record->id = arena_text(array->arena, space + 1);
    return true;
}

// A failure is ignored, because the array is running by now and this process can wait for it.
static void write_record(const struct job_array *array)
{
    const char *text = arena_format(array->arena, "%s %s", sweep_key(array).text, array->id);
    write_text_file(work_path(array, "array"), text);
}

static bool rejoin(struct job_array *array, struct array_record record)
{
    if (strcmp(record.sweep_key, sweep_key(array).text) != 0)
        return fail(array->error,
                    "job array %s is running another sweep into this folder; "
                    "cancel it, or name another folder",
                    record.id);

    array->id = record.id;
    fprintf(stderr, "Waiting for job array %s, which is still running. Ctrl-C cancels it.\n",
            array->id);
    return true;
}

static bool rejoin_or_submit(struct job_array *array)
{
    struct array_record record;
    if (read_record(array, &record) && slurm_client_find(record.id) == QUEUE_HAS_JOB)
        return rejoin(array, record);

    if (!submit(array))
        return false;
    write_record(array);
    fprintf(stderr, "Submitted job array %s with %s. Ctrl-C cancels it.\n", array->id,
            human_count((double)array->unfinished_count, "task").text);
    return true;
}

// Adds the last line of the shard's log to the error, if there is one.
static void append_last_log_line(const struct job_array *array, size_t shard)
{
    const char *path = arena_format(array->arena, "%s.log", array->shard_folders[shard]);
    struct text log;
    struct error ignored;
    if (!text_load(&log, path, NULL, &ignored))
        return;

    // The search leaves out the last byte, which ends the last line itself.
    const char *line_end = NULL;
    if (log.size > 0)
        line_end = memrchr(log.bytes, '\n', log.size - 1);
    const char *line = line_end ? line_end + 1 : log.bytes;
    if (line[0] != '\0')
        error_append(array->error, ". Shard %zu said: %.*s", shard, (int)strcspn(line, "\n"), line);
    text_free(&log);
}

static bool fail_unfinished(const struct job_array *array)
{
    error_write(array->error, true,
                "job array %s ended with %zu of %s unfinished; run the same command again to "
                "finish them",
                array->id, array->unfinished_count,
                human_count((double)array->shard_count, "shard").text);

    size_t first_unfinished = 0;
    while (array->is_finished[first_unfinished])
        first_unfinished++;
    append_last_log_line(array, first_unfinished);
    return false;
}

static bool cancel_and_fail(const struct job_array *array)
{
    // A cancelled array may stay in the queue for a while, and must not be rejoined then.
    bool cancelled = slurm_client_cancel(array->id);
    if (cancelled)
        unlink(work_path(array, "array"));

    return fail_environment(
        array->error,
        "interrupted; %s job array %s. The same command goes on from its finished runs",
        cancelled ? "cancelled" : "could NOT cancel", array->id);
}

// Waits for so many ticks, or until every shard has finished. If one of the blocked `stop_signals`
// arrives, it cancels the array and fails.
static bool watch_shards(struct job_array *array, int64_t ticks, const sigset_t *stop_signals)
{
    const struct timespec tick = {.tv_nsec = TICK_NANOSECONDS};
    for (int64_t elapsed = 0; elapsed < ticks && array->unfinished_count > 0; elapsed++) {
        int signal_number = sigtimedwait(stop_signals, NULL, &tick);
        if (signal_number > 0)
            return cancel_and_fail(array);
        find_finished_shards(array);
    }
    return true;
}

static bool wait_for_shards(struct job_array *array, const sigset_t *stop_signals)
{
    int64_t poll_ticks = MIN_POLL_TICKS;
    int failed_polls = 0;
    bool has_ended = false;
    while (true) {
        if (!watch_shards(array, has_ended ? GRACE_TICKS : poll_ticks, stop_signals))
            return false;
        if (array->unfinished_count == 0)
            return true;
        if (has_ended)
            return fail_unfinished(array);

        enum queue_presence presence = slurm_client_find(array->id);
        has_ended = presence == QUEUE_LACKS_JOB;
        if (presence == QUEUE_NO_ANSWER)
            failed_polls++;
        else
            failed_polls = 0;

        if (failed_polls == MAX_FAILED_POLLS)
            return fail_environment(array->error,
                                    "squeue does not answer; once job array %s has ended, the "
                                    "same command collects its results",
                                    array->id);
        poll_ticks = min_i64(poll_ticks + poll_ticks / 2, MAX_POLL_TICKS);
    }
}

static bool run_unfinished_shards(struct job_array *array)
{
    // These are blocked from before the submit, so that no Ctrl-C can leave an array running.
    sigset_t stop_signals;
    sigset_t old_mask;
    sigemptyset(&stop_signals);
    sigaddset(&stop_signals, SIGINT);
    sigaddset(&stop_signals, SIGTERM);
    sigprocmask(SIG_BLOCK, &stop_signals, &old_mask);

    bool succeeded = rejoin_or_submit(array);
    if (succeeded)
        succeeded = wait_for_shards(array, &stop_signals);

    sigprocmask(SIG_SETMASK, &old_mask, NULL);
    return succeeded;
}

static bool run_shards(struct job_array *array, struct progress *progress)
{
    const char *option_text = option_value(array->sweep_options, OPTION_SLURM);
    if (!job_array_options_parse(&array->options, option_text, array->arena, array->error))
        return false;

    lay_out_shards(array);
    find_finished_shards(array);
    if (array->unfinished_count == 0)
        return true;

    // Progress is counted from here, without the shards that an earlier command finished.
    array->progress = progress;
    progress->total = (int64_t)array->unfinished_count * STEPS_PER_RUN;
    return run_unfinished_shards(array);
}

bool job_array_run_sweep(struct sweep *sweep, struct study_command *command, struct call *call)
{
    struct arena *arena = &call->options.arena;
    struct job_array array = {
        .sweep = sweep,
        .sweep_options = &call->options,
        .work_folder = absolute_path(arena, folder_work(command->output.folder, ".")),
        .arena = arena,
        .error = &call->error,
    };
    bool succeeded = run_shards(&array, command->study.progress);
    array_free(&array.options.for_sbatch);
    if (!succeeded)
        return false;

    sweep_free(sweep);
    *sweep = (struct sweep){0};
    struct texts folders = {.items = array.shard_folders, .count = array.shard_count};
    return shards_merge(sweep, folders, arena, &call->error);
}
