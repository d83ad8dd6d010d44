// The stand-in head's jobs, and what the faults do to a submit.
#include <unistd.h>

#include "tests/support/fake_head_state.h"

enum {
    FAULT_PERIOD = 5,       // a fault strikes every fifth submit
    ONE_TIME_FAULT_AT = 10, // or only the tenth
    LATE_ANSWER_MICROSECONDS = 1300000,
};

static const int64_t TIME_TO_STOP = SECOND / 20;

enum fake_status fake_job_status(const struct fake_job *job)
{
    if (clock_now(CLOCK_REALTIME) < job->end)
        return FAKE_LIVE;
    return job->ending;
}

// Gives the newest job an id of the head's choosing. Ray's has characters that a URL must escape.
static void give_own_id(const struct fake_head *head, struct fake_job *job)
{
    const char *suffix = head->config.slurm_version ? "" : " of/ours";
    snprintf(job->id, sizeof job->id, "%zu%s", head->jobs.count, suffix);
}

struct fake_job *fake_job_add(struct fake_head *head, const char *tag, int64_t runtime)
{
    int64_t now = clock_now(CLOCK_REALTIME);
    struct fake_job added = {.start = now, .end = now + runtime, .ending = FAKE_SUCCEEDED};
    snprintf(added.tag, sizeof added.tag, "%s", tag);
    snprintf(added.id, sizeof added.id, "%s", tag);
    array_push(&head->jobs, added);

    struct fake_job *job = &array_last(&head->jobs);
    if (head->config.slurm_version)
        give_own_id(head, job);
    return job;
}

struct fake_job *fake_job_find(struct fake_head *head, const char *path)
{
    struct fake_job *newest = NULL;
    for (size_t index = 0; index < head->jobs.count; index++) {
        struct fake_job *job = &head->jobs.items[index];
        size_t length = strlen(job->id);
        if (strncmp(path, job->id, length) != 0)
            continue;

        bool is_whole_id = path[length] == '\0' || path[length] == '/';
        if (is_whole_id && fake_job_status(job) != FAKE_DELETED)
            newest = job;
    }
    return newest;
}

void fake_job_stop(struct fake_job *job)
{
    bool is_stopping = job->ending == FAKE_STOPPED;
    if (fake_job_status(job) != FAKE_LIVE || job->is_unstoppable || is_stopping)
        return;

    job->end = clock_now(CLOCK_REALTIME) + TIME_TO_STOP;
    job->ending = FAKE_STOPPED;
}

int fake_jobs_stored(const struct fake_head *head)
{
    int count = 0;
    for (size_t index = 0; index < head->jobs.count; index++) {
        const struct fake_job *job = &head->jobs.items[index];
        if (!job->is_others && fake_job_status(job) != FAKE_DELETED)
            count++;
    }
    return count;
}

int fake_jobs_live(const struct fake_head *head)
{
    int count = 0;
    for (size_t index = 0; index < head->jobs.count; index++) {
        const struct fake_job *job = &head->jobs.items[index];
        if (!job->is_others && fake_job_status(job) == FAKE_LIVE)
            count++;
    }
    return count;
}

static bool has_free_cpu(const struct fake_head *head)
{
    if (head->config.cpus == 0)
        return true;

    int held = 0;
    for (size_t index = 0; index < head->jobs.count; index++) {
        const struct fake_job *job = &head->jobs.items[index];
        if (job->holds_cpu && fake_job_status(job) == FAKE_LIVE)
            held++;
    }
    return held < head->config.cpus;
}

enum fault fake_submit_count(struct fake_head *head, const char *body)
{
    head->facts.submits++;
    head->last_submit.count = 0;
    bytes_put(&head->last_submit, body);

    enum fault fault = head->config.fault;
    if (fault == FAULT_RESTARTS || fault == FAULT_FREEZES)
        return head->facts.submits == ONE_TIME_FAULT_AT ? fault : FAULT_NONE;
    if (fault == FAULT_RENAMES || fault == FAULT_NEVER_STARTS)
        return fault;
    return head->facts.submits % FAULT_PERIOD == 0 ? fault : FAULT_NONE;
}

bool fake_submit_refuse(struct fake_head *head, enum fault fault)
{
    const struct fake_config *config = &head->config;
    bool is_full = config->max_live > 0 && fake_jobs_live(head) >= config->max_live;
    bool is_broken = config->stays_broken && head->has_refused;
    if (fault != FAULT_REFUSES && !is_full && !is_broken)
        return false;

    head->has_refused = true;
    return true;
}

// Every job of `stress` is a command with "sleep SECONDS" in it, or takes no time.
static int64_t runtime_of(const char *body)
{
    const char *command = strstr(body, "sleep ");
    if (!command)
        return 0;

    double seconds = strtod(command + strlen("sleep "), NULL);
    return (int64_t)(seconds * SECOND);
}

static void apply_fault_before_job(struct fake_head *head, enum fault fault)
{
    if (fault == FAULT_FREEZES) {
        // The lock is held, so every other request waits too.
        sleep(1);
    } else if (fault == FAULT_ANSWERS_LATE) {
        pthread_mutex_unlock(&head->lock);
        usleep(LATE_ANSWER_MICROSECONDS);
        pthread_mutex_lock(&head->lock);
    } else if (fault == FAULT_RESTARTS) {
        // Only the job that the head began with is left.
        head->jobs.count = 1;
        struct fake_job *job = fake_job_add(head, "training", YEAR);
        job->is_others = true;
        give_own_id(head, job);
    }
}

static void apply_fault_to_job(const struct fake_head *head, enum fault fault, struct fake_job *job)
{
    if (fault == FAULT_LOSES) {
        job->end = 0;
        job->ending = FAKE_DELETED;
    } else if (fault == FAULT_FAILS) {
        job->ending = FAKE_FAILED;
    } else if (fault == FAULT_STICKS || fault == FAULT_UNSTOPPABLE) {
        job->end = NEVER;
        job->is_unstoppable = fault == FAULT_UNSTOPPABLE;
    } else if (fault == FAULT_RENAMES) {
        give_own_id(head, job);
    }
}

static struct fake_job *make_job(struct fake_head *head, enum fault fault, const char *body)
{
    bool is_slurm = head->config.slurm_version != 0;
    json_t *tree = json_loads(body, JSON_REJECT_DUPLICATES, NULL);
    const char *tag = json_text(tree, is_slurm ? "job.name" : "submission_id");
    bool wants_cpu = is_slurm || json_object_get(tree, "entrypoint_num_cpus");

    if (fault == FAULT_DUPLICATES) {
        struct fake_job *duplicate = fake_job_add(head, tag, runtime_of(body));
        give_own_id(head, duplicate);
    }
    struct fake_job *job = fake_job_add(head, tag, runtime_of(body));
    json_decref(tree);
    apply_fault_to_job(head, fault, job);

    if (fault == FAULT_NEVER_STARTS || (wants_cpu && !has_free_cpu(head))) {
        job->never_starts = true;
        job->end = NEVER;
    } else {
        job->holds_cpu = wants_cpu;
    }
    return job;
}

bool fake_submit_accept(struct fake_head *head, enum fault fault, const char *body,
                        const struct fake_job **job, struct fake_answer *answer)
{
    if (fault == FAULT_PRETENDS) {
        *answer = fake_text_answer(200, "<html>\n<p>Please log in</html>");
        return false;
    }

    apply_fault_before_job(head, fault);
    *job = make_job(head, fault, body);
    if (fault == FAULT_HANGS_UP) {
        *answer = (struct fake_answer){.body = NULL};
        return false;
    }
    return true;
}
