#include "cli/commands/slurm.h"

#include <errno.h>
#include <signal.h>
#include <time.h>
#include <unistd.h>

#include "base/io/child.h"
#include "base/io/text.h"
#include "base/util/memory.h"
#include "sim/study/shards.h"

enum {
    USUAL_SHARDS = 16,
    TICKS_PER_SECOND = 4,
    LONGEST_PAUSE = 30 * TICKS_PER_SECOND, // between two questions to the controller
    MAX_SILENCES = 20,                     // questions in a row that it may fail to answer
    GRACE = 3 * TICKS_PER_SECOND,          // for a shared file system to show the last shard
};

// Whatever a user wrote reaches it as arguments, which no shell reads as code.
static const char SCRIPT[] =
    "#!/bin/sh\n"
    "program=$1 work=$2 shards=$3\n"
    "shift 3\n"
    "exec \"$program\" sweep --threads \"${SLURM_CPUS_ON_NODE:-1}\" --no-report \\\n"
    "    --shard \"$SLURM_ARRAY_TASK_ID/$shards\" --out \"$work/shard-$SLURM_ARRAY_TASK_ID\" "
    "\"$@\" >/dev/null\n";

struct array_job {
    const struct sweep *sweep;
    struct call *call;
    struct arena *arena;
    struct progress *progress;
    const char *work; // absolute
    word_array sbatch_options;
    size_t shards;
    const char *throttle; // as in "%4", or empty
    bool *done;           // by shard
    size_t left;
    const char *id;
};

static const char *shard_folder(const struct array_job *job, size_t index)
{
    return arena_format(job->arena, "%s/shard-%zu", job->work, index);
}

static bool take_option(struct array_job *job, const char *word)
{
    static const char ARRAY_OPTION[] = "--array=0-";
    if (strncmp(word, "--array", strlen("--array")) != 0 &&
        strncmp(word, "-a", strlen("-a")) != 0) {
        array_push(&job->sbatch_options, word);
        return true;
    }
    char *rest = "?";
    if (strncmp(word, ARRAY_OPTION, strlen(ARRAY_OPTION)) == 0)
        job->shards = strtoul(word + strlen(ARRAY_OPTION), &rest, 10) + 1;
    job->throttle = rest;
    return ((!*rest || *rest == '%') && job->shards >= 1 && job->shards <= MAX_SHARDS) ||
           fail(&job->call->error,
                "--slurm: choose the number of shards as in --array=0-99, or --array=0-99%%10");
}

// Splits at blanks that are not within quotes, as a shell would, and expands nothing.
static bool read_options(struct array_job *job, const char *text)
{
    char *word = arena_zeroed(job->arena, 2 * strlen(text) + 1, 1);
    while (*(text += strspn(text, " \t\n"))) {
        char *end = word;
        char quote = 0;
        for (; *text && (quote || !strchr(" \t\n", *text)); text++) {
            if (quote ? *text == quote : *text == '\'' || *text == '"')
                quote = (char)(quote ? 0 : *text);
            else
                *end++ = *text;
        }
        if (quote)
            return fail(&job->call->error, "--slurm: a quote is never closed");
        if (!take_option(job, word))
            return false;
        word = end + 1;
    }
    return true;
}

static void find_finished(struct array_job *job)
{
    for (size_t index = 0; index < job->shards; index++) {
        if (job->done[index])
            continue;
        char *folder = memory_format("%s/shard-%zu", job->work, index);
        job->done[index] = shard_is_done(job->sweep, (struct shard){index, job->shards}, folder);
        job->left -= job->done[index];
        progress_add(job->progress, job->done[index] ? STEPS_PER_RUN : 0);
        free(folder);
    }
}

static const char *array_option(const struct array_job *job)
{
    const char *ranges = "";
    for (size_t from = 0, to; from < job->shards; from = to + 1) {
        for (to = from; to < job->shards && !job->done[to];)
            to++;
        if (to > from)
            ranges = arena_format(job->arena, "%s,%zu-%zu", ranges, from, to - 1);
    }
    return arena_format(job->arena, "--array=%s%s", ranges + 1, job->throttle);
}

// In this path Slurm takes % for a pattern, and a backslash for the end of all patterns.
static const char *log_option(const struct array_job *job)
{
    return strpbrk(job->work, "%\\")
               ? "--output=/dev/null"
               : arena_format(job->arena, "--output=%s/shard-%%a.log", job->work);
}

static void add_sweep_words(const struct array_job *job, word_array *words)
{
    const struct options *options = &job->call->options;
    for (size_t index = 0; index < options->overrides.count; index++) {
        const struct override *override = &options->overrides.items[index];
        array_push(words, arena_format(job->arena, "--set=%s=%s", override->key, override->value));
    }
    const enum option passed[] = {OPTION_VARY, OPTION_GOAL, OPTION_THREADS};
    for (size_t kind = 0; kind < LENGTH(passed); kind++)
        for (size_t index = 0; index < options->values[passed[kind]].count; index++)
            array_push(words, arena_format(job->arena, "%s=%s", OPTIONS[passed[kind]].name,
                                           options->values[passed[kind]].items[index]));
    array_push(words, "--");
    array_push(words, options->operands.items[0]);
}

static const char *absolute(struct arena *arena, const char *path)
{
    char *real = realpath(path, NULL);
    const char *copy = arena_text(arena, real ? real : path);
    free(real);
    return copy;
}

static bool submit(struct array_job *job)
{
    struct error *error = &job->call->error;
    const char *script = arena_format(job->arena, "%s/shard.sh", job->work);
    FILE *file = fopen(script, "we");
    bool written = file && fputs(SCRIPT, file) >= 0;
    if (!file || fclose(file) != 0 || !written)
        return fail_surroundings(error, "cannot write %s: %s", script, strerror(errno));
    word_array words = {0};
    const char *const before[] = {"sbatch", "--job-name=headroom", log_option(job)};
    const char *const after[] = {"--parsable",
                                 array_option(job),
                                 arena_format(job->arena, "--chdir=%s", absolute(job->arena, ".")),
                                 script,
                                 absolute(job->arena, "/proc/self/exe"),
                                 job->work,
                                 arena_format(job->arena, "%zu", job->shards)};
    for (size_t index = 0; index < LENGTH(before); index++)
        array_push(&words, before[index]);
    for (size_t index = 0; index < job->sbatch_options.count; index++)
        array_push(&words, job->sbatch_options.items[index]);
    for (size_t index = 0; index < LENGTH(after); index++)
        array_push(&words, after[index]);
    add_sweep_words(job, &words);
    array_push(&words, NULL);
    struct child sbatch = child_run(words.items, NULL);
    job->id = arena_copy(job->arena, sbatch.out, strspn(sbatch.out, "0123456789"));
    for (char *end = sbatch.err; (end = strchr(end, '\n'));)
        *end = ' ';
    bool submitted =
        (sbatch.succeeded && *job->id) ||
        fail_surroundings(error, "%s%s",
                          sbatch.started
                              ? "Slurm did not take the job array: "
                              : "--slurm: there is no sbatch here; run this on a login node",
                          sbatch.err);
    child_free(&sbatch);
    array_free(&words);
    return submitted;
}

enum presence { PRESENT, GONE, UNKNOWN };

static enum presence ask_after(const struct array_job *job)
{
    struct child squeue = child_run(
        (const char *[]){"squeue", "--noheader", "--format=%i", "--jobs", job->id, NULL}, NULL);
    enum presence presence = squeue.succeeded                       ? (*squeue.out ? PRESENT : GONE)
                             : strstr(squeue.err, "Invalid job id") ? GONE
                                                                    : UNKNOWN;
    child_free(&squeue);
    return presence;
}

static bool explain_failure(const struct array_job *job)
{
    size_t first = 0;
    while (job->done[first])
        first++;
    struct error *error = &job->call->error;
    error_write(error, true,
                "job array %s ended with %zu of %s unfinished; the same command goes on from there",
                job->id, job->left, human_count((double)job->shards, "shard").text);
    struct text log;
    struct error unreadable;
    if (text_load(&log, arena_format(job->arena, "%s.log", shard_folder(job, first)), NULL, NULL,
                  &unreadable)) {
        char *last = log.size > 0 ? memrchr(log.bytes, '\n', log.size - 1) : NULL;
        last = last ? last + 1 : log.bytes;
        if (*last)
            error_append(error, ". Shard %zu said: %.*s", first, (int)strcspn(last, "\n"), last);
        text_free(&log);
    }
    return false;
}

// Watches the files, which is free, and asks the controller only now and then.
static bool await(struct array_job *job, const sigset_t *stops)
{
    const struct timespec tick = {0, 1000000000 / TICKS_PER_SECOND};
    int silences = 0;
    int pause = TICKS_PER_SECOND;
    enum presence presence = PRESENT;
    for (int ticks = 0; job->left > 0; find_finished(job)) {
        if (sigtimedwait(stops, NULL, &tick) > 0) {
            struct child scancel = child_run((const char *[]){"scancel", job->id, NULL}, NULL);
            error_write(
                &job->call->error, true,
                "interrupted; %s job array %s. The same command goes on from its finished runs",
                scancel.succeeded ? "cancelled" : "could NOT cancel", job->id);
            if (scancel.succeeded) // it may linger in the queue, and must not be joined
                unlink(arena_format(job->arena, "%s/array", job->work));
            child_free(&scancel);
            return false;
        }
        if (++ticks < (presence == GONE ? GRACE : pause))
            continue;
        if (presence == GONE)
            return explain_failure(job);
        presence = ask_after(job);
        silences = presence == UNKNOWN ? silences + 1 : 0;
        if (silences == MAX_SILENCES)
            return fail_surroundings(
                &job->call->error,
                "squeue does not answer; once job array %s has ended, the same "
                "command collects its results",
                job->id);
        ticks = 0;
        pause = (int)min_i64(pause + pause / 2, LONGEST_PAUSE);
    }
    return true;
}

// The array's id is noted, with what it is for: after a lost login, the array is still running.
static struct phrase note_of(const struct array_job *job)
{
    return phrase_of("%llx/%zu ", (unsigned long long)job->sweep->fingerprint, job->shards);
}

static bool join_or_submit(struct array_job *job)
{
    const char *path = arena_format(job->arena, "%s/array", job->work);
    char note[128] = "";
    FILE *file = fopen(path, "re");
    if (file && fgets(note, sizeof note, file) && strchr(note, ' '))
        job->id = arena_text(job->arena, strchr(note, ' ') + 1);
    if (file)
        fclose(file);
    if (job->id && ask_after(job) == PRESENT) {
        if (strncmp(note, note_of(job).text, strlen(note_of(job).text)) != 0)
            return fail(&job->call->error,
                        "job array %s is running another sweep into this folder; "
                        "cancel it, or name another folder",
                        job->id);
        fprintf(stderr, "Waiting for job array %s, which is still running. Ctrl-C cancels it.\n",
                job->id);
        return true;
    }
    if (!submit(job))
        return false;
    if ((file = fopen(path, "we"))) {
        fprintf(file, "%s%s", note_of(job).text, job->id);
        fclose(file);
    }
    fprintf(stderr, "Submitted job array %s with %s. Ctrl-C cancels it.\n", job->id,
            human_count((double)job->left, "task").text);
    return true;
}

static bool submit_and_await(struct array_job *job)
{
    sigset_t stops;
    sigset_t before;
    sigemptyset(&stops);
    sigaddset(&stops, SIGINT);
    sigaddset(&stops, SIGTERM);
    sigprocmask(SIG_BLOCK, &stops, &before);
    bool done = join_or_submit(job) && await(job, &stops);
    sigprocmask(SIG_SETMASK, &before, NULL);
    return done;
}

bool slurm_sweep(struct sweep *sweep, struct inquiry *inquiry, struct call *call)
{
    struct arena *arena = &call->options.arena;
    struct array_job job = {.sweep = sweep,
                            .call = call,
                            .arena = arena,
                            .shards = USUAL_SHARDS,
                            .throttle = "",
                            .work = absolute(arena, folder_work(inquiry->output.folder, "."))};
    bool done = read_options(&job, option_value(&call->options, OPTION_SLURM));
    if (done) {
        job.left = job.shards = (size_t)min_i64((int64_t)job.shards, (int64_t)sweep_runs(sweep));
        job.done = arena_zeroed(arena, job.shards, sizeof *job.done);
        find_finished(&job);
        job.progress = inquiry->study.progress;
        job.progress->total = (int64_t)job.left * STEPS_PER_RUN;
        done = job.left == 0 || submit_and_await(&job);
    }
    array_free(&job.sbatch_options);
    if (!done)
        return false;
    const char **folders = arena_zeroed(arena, job.shards, sizeof *folders);
    for (size_t index = 0; index < job.shards; index++)
        folders[index] = shard_folder(&job, index);
    sweep_free(sweep);
    *sweep = (struct sweep){0};
    return shards_merge(sweep, (struct texts){folders, job.shards}, arena, &call->error);
}
