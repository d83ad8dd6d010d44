// Reads the output of `scontrol show job`, with or without -o and -d. A job is a run of Key=Value
// words that begins with JobId at the start of a line. Nothing is quoted, so a job's name, paths
// and comments may hold words that look like keys.
#include <ctype.h>

#include "base/util/strings.h"
#include "workloads/snapshot/slurm_job.h"

#define FIRST_KEY "JobId="
#define NO_JOBS "No jobs in the system"

// A prompt or a title may stand before the first job.
enum { MAX_LEADING_LINES = 10 };

// Keys that are not kept, and follow those of SLURM_KEY_NAMES in the table of keys.
enum {
    KEY_DETAIL_NODES = SLURM_KEYS,
    KEY_DETAIL_CPUS,
    KEY_DETAIL_MEMORY,
    KEY_DETAIL_GRES,
    FIRST_FREE_TEXT_KEY,
};

static const char *const FURTHER_KEYS[] = {"Nodes",         "CPU_IDs", "Mem",       "GRES",
                                           "Command",       "WorkDir", "Comment",   "AdminComment",
                                           "SystemComment", "Extra",   "SubmitLine"};

struct job_scanner {
    struct slurm_queue queue;
    struct intern keys;
    bool is_in_job;
    bool is_past_free_text; // so only the keys that Slurm prints after that are believed
};

static const char *skip_blanks(const char *text)
{
    while (*text == ' ' || *text == '\t')
        text++;
    return text;
}

static bool begins_job(const char *word)
{
    return starts_with(word, FIRST_KEY) && isdigit((unsigned char)word[strlen(FIRST_KEY)]);
}

// A job completion log begins alike, but has no priorities.
bool scontrol_jobs_recognise(const struct text *text)
{
    const char *line = text->bytes;
    for (int number = 0; *line && number < MAX_LEADING_LINES; number++) {
        const char *word = skip_blanks(line);
        if (starts_with(word, NO_JOBS))
            return true;
        if (begins_job(word))
            return strstr(word, "Priority=") || !strstr(word, "ProcCnt=");

        line = strchrnul(line, '\n');
        line += *line != '\0';
    }
    return false;
}

// The size of a list such as 0-7,16.
static int64_t count_ids(const char *list)
{
    int64_t count = 0;
    while (isdigit((unsigned char)*list)) {
        char *end;
        int64_t first = min_i64(strtoll(list, &end, 10), COUNT_MAX);
        int64_t last = *end == '-' ? min_i64(strtoll(end + 1, &end, 10), COUNT_MAX) : first;
        count += max_i64(last, first) - first + 1;
        list = *end == ',' ? end + 1 : end;
    }
    return count;
}

static void take_detail(struct slurm_job *job, uint32_t key, const char *value)
{
    if (key == KEY_DETAIL_NODES)
        array_push(&job->details, (struct slurm_node_detail){.nodes = value});
    if (job->details.count == 0)
        return;

    struct slurm_node_detail *detail = &array_last(&job->details);
    const char *end;
    if (key == KEY_DETAIL_CPUS)
        detail->cpus = count_ids(value);
    else if (key == KEY_DETAIL_MEMORY && !slurm_memory(value, &end, &detail->memory))
        detail->memory = 0;
    else if (key == KEY_DETAIL_GRES)
        detail->gres = value;
}

// A name lasts until the key that follows it, or to the end of its line.
static const char *end_of_name(const char *name)
{
    static const char *const NEXT_KEYS[] = {" UserId=", " HetJobIdSet="};

    const char *end = strchr(name, '\n');
    for (size_t index = 0; index < LENGTH(NEXT_KEYS); index++) {
        const char *key =
            memmem(name, (size_t)(end - name), NEXT_KEYS[index], strlen(NEXT_KEYS[index]));
        if (key)
            end = key;
    }

    while (end > name && end[-1] == ' ')
        end--;
    return end;
}

static const char *end_of_value(uint32_t key, const char *value)
{
    if (key == KEY_NAME)
        return end_of_name(value);

    // Slurm puts no blank after this one.
    if (key == KEY_BINDING && starts_with_any_case(value, "Yes"))
        return value + strlen("Yes");
    if (key == KEY_BINDING && starts_with_any_case(value, "No"))
        return value + strlen("No");
    return value + strcspn(value, " \t\n");
}

static void take_value(struct job_scanner *scanner, uint32_t key, const char *value, size_t length)
{
    struct slurm_job *job = &scanner->queue.job;
    if (key >= FIRST_FREE_TEXT_KEY) {
        scanner->is_past_free_text = true;
        return;
    }

    bool is_late_key = key >= KEY_SWITCHES && key < SLURM_KEYS;
    bool is_absent = length == 0 || starts_with(value, "(null)") || starts_with(value, "N/A");
    if (is_absent || (scanner->is_past_free_text && !is_late_key))
        return;

    const char *copy = arena_copy(&scanner->queue.scratch, value, length);
    if (key < SLURM_KEYS)
        job->values[key] = copy;
    else
        take_detail(job, key, copy);
}

// Returns the start of the next line.
static const char *scan_line(struct job_scanner *scanner, const char *word)
{
    while (*word != '\n') {
        size_t length = strcspn(word, "= \t\n");
        uint32_t key = word[length] == '=' ? intern_find(&scanner->keys, word, length) : NO_INDEX;
        const char *value = word + length + (word[length] == '=');
        const char *end = end_of_value(key, value);
        if (key != NO_INDEX)
            take_value(scanner, key, value, (size_t)(end - value));
        word = skip_blanks(*end == ',' ? end + 1 : end);
    }
    return word + 1;
}

// Every release prints OverSubscribe after all that has to be there.
static bool finish_job(struct job_scanner *scanner, struct error *error)
{
    struct slurm_job *job = &scanner->queue.job;
    if (!scanner->is_in_job)
        return true;

    bool is_cut_short = job->values[KEY_THREADS] && !job->values[KEY_OVERSUBSCRIBE];
    if (is_cut_short)
        return fail_at(error, job->origin,
                       "this job is cut short. Save the jobs again with: " SCONTROL_JOBS_COMMAND);
    return slurm_queue_add_job(&scanner->queue, error);
}

static bool scan_jobs(struct job_scanner *scanner, const struct text *text, struct error *error)
{
    struct origin origin = {.source = text->path};
    for (const char *line = text->bytes; *line;) {
        origin.line++;
        const char *word = skip_blanks(line);
        if (begins_job(word)) {
            if (!finish_job(scanner, error))
                return false;
            scanner->queue.job.origin = origin;
            scanner->is_in_job = true;
            scanner->is_past_free_text = false;
        }
        line = scanner->is_in_job ? scan_line(scanner, word) : strchr(line, '\n') + 1;
    }
    return finish_job(scanner, error);
}

bool scontrol_jobs_read(struct snapshot *snapshot, const struct trace *trace, struct error *error)
{
    struct job_scanner scanner = {.queue = {.snapshot = snapshot, .trace = trace}};
    for (enum slurm_key key = 0; key < SLURM_KEYS; key++)
        intern_add_text(&scanner.keys, SLURM_KEY_NAMES[key]);
    for (size_t index = 0; index < LENGTH(FURTHER_KEYS); index++)
        intern_add_text(&scanner.keys, FURTHER_KEYS[index]);

    bool ok = scan_jobs(&scanner, trace->text, error);
    slurm_queue_free(&scanner.queue);
    intern_free(&scanner.keys);
    return ok;
}
