// The head and the simulator give the same schedule on the twin's random cases: each job ends in
// the same state, at the same times, on the same devices. That holds also when the head is
// compacted, or restarted and rid of its finished jobs, as it goes.
//
// Some cases cannot be compared. Each test counts those, and the features that the others used, so
// that it cannot pass by leaving out what is hard.
#include "tests/support/clocked_head.h"

#include <ctype.h>

#include "base/util/format.h"
#include "base/util/memory.h"
#include "head/state/allocation.h"
#include "tests/support/cases.h"

// What is done to the head before each instant with a submit.
enum upset { UPSET_NONE, UPSET_COMPACT, UPSET_RESTART, UPSET_DELETE_AND_RESTART };

static const char *const FIELDS_TO_COVER[] = {
    "user", "throttle", "priority", "checkpoint", "sbatch", "bundles", "gpu_memory",
};

// The fewest jobs that must have each of those fields, or each fate.
enum { MIN_JOBS_COVERED = 5 };

// What the cases of one test came to.
struct coverage {
    size_t cases;
    size_t cases_left_out;
    size_t jobs_run_with[LENGTH(FIELDS_TO_COVER)];
    size_t jobs_ended_as[JOB_STATES];
    size_t jobs_resumed; // from a checkpoint, after an eviction
};

struct replay {
    char *yaml;
    struct play *play;
    const struct doc *jobs; // the case's list of them
    struct head head;
    size_t jobs_checked;
    struct coverage *coverage;
};

// Cuts out each stretch from `start` to the next `last`.
static void cut_all(char *text, const char *start, char last)
{
    for (char *found = strstr(text, start); found; found = strstr(text, start)) {
        const char *rest = strchr(found + 1, last) + 1;
        memmove(found, rest, strlen(rest) + 1);
    }
}

static json_t *json_of_doc(const struct doc *doc)
{
    if (doc->kind == DOC_TEXT)
        return json_string(doc->text);

    json_t *json = doc->kind == DOC_MAP ? json_object() : json_array();
    for (size_t index = 0; index < doc->count; index++) {
        json_t *value = json_of_doc(doc->items[index].value);
        if (doc->kind == DOC_MAP)
            json_put(json, doc->items[index].key, value);
        else
            json_array_append_new(json, value);
    }
    return json;
}

// Makes each dependency on the job itself, or on a later one, name an unknown job instead.
static void hide_later_ids(char *yaml)
{
    long own = 0;
    for (char *id = strchr(yaml, 'j'); id; id = strchr(id + 1, 'j')) {
        if (!isdigit((unsigned char)id[1]))
            continue;

        long number = strtol(id + 1, NULL, 10);
        if (id[-1] == ' ')
            own = number;
        else if (number >= own)
            *id = 'x';
    }
}

// A head's nodes never fail, its clock never stops, it gives up no job, and it cannot know its jobs
// in advance. So those parts of a case are taken out of it.
static void simulate(struct replay *replay, uint64_t number, unsigned flavours)
{
    replay->yaml = random_case(number, flavours);
    cut_all(replay->yaml, ", outages: ", ']');
    cut_all(replay->yaml, ", failures: ", '}');
    cut_all(replay->yaml, "\nnode_events: ", ']');
    hide_later_ids(replay->yaml);

    // To the head, one submit is one job.
    for (char *array; (array = strstr(replay->yaml, "--array="));)
        memset(array, ' ', strcspn(array, " '"));

    const char *yaml = replay->yaml;
    if (strstr(yaml, "least-waste") || strstr(yaml, "fgd"))
        yaml = replaced(yaml, "\n  placement:", "\n  learning: as-it-goes\n  placement:");

    struct play *play = play_prepare(yaml);
    play->run.config.until = NEVER;
    play->run.config.max_attempts = INT64_MAX;
    play->run.config.keeps_history = true;
    struct error error;
    require(replication_run(&play->run, &error), "%s", error.text);

    replay->play = play;
    replay->jobs = doc_get(doc_get(doc_get(play->scenario.root, "workload"), "all"), "jobs");
}

// The attempt that ended the job; NULL if it was waiting when it ended.
static const struct attempt *final_attempt(const struct history *history, size_t job)
{
    for (size_t index = 0; index < history->attempts.count; index++) {
        const struct attempt *attempt = &history->attempts.items[index];
        bool is_final =
            attempt->interruption == INTERRUPTION_NONE || attempt->mode == PREEMPT_MODE_CANCEL;
        if (attempt->job == job && is_final)
            return attempt;
    }
    return NULL;
}

// The attempt's nodes and devices, as the head would write them. The caller frees the text.
static char *simulated_allocation(const struct replay *replay, const struct attempt *attempt)
{
    const struct history *history = &replay->play->run.schedule.history;
    struct node_alloc *allocs = memory_zeroed(attempt->attempt_node_count, sizeof *allocs);
    for (size_t index = 0; index < attempt->attempt_node_count; index++) {
        struct attempt_node node =
            history->attempt_nodes.items[attempt->first_attempt_node + index];
        allocs[index] = (struct node_alloc){.node = node.node,
                                            .tasks = node.tasks,
                                            .part = node.part,
                                            .device_count = node.device_count};
        if (node.device_count > 0)
            allocs[index].devices = &history->devices.items[node.first_device_alloc];
    }

    struct start start = {.node_alloc_count = (uint32_t)attempt->attempt_node_count,
                          .node_allocs = allocs};
    char *text = allocation_write(&replay->head.cluster, &start);
    free(allocs);
    return text;
}

static void check_job(const struct replay *replay, size_t index, const struct live_job *job)
{
    const struct schedule *schedule = &replay->play->run.schedule;
    const struct lifecycle_job *life = &job->life;
    require(life->state == schedule->states[index], "job %zu is %s, not %s, in:\n%s", index,
            JOB_STATE_NAMES[life->state], JOB_STATE_NAMES[schedule->states[index]], replay->yaml);
    if (life->state == JOB_REJECTED)
        return;

    const struct attempt *attempt = final_attempt(&schedule->history, index);
    int64_t start = attempt ? attempt->start : NEVER;
    int64_t end = schedule->outcomes[index].end;
    require(life->started == start && life->ended == end, "job %zu ran %g-%g, not %g-%g, in:\n%s",
            index, in_seconds(life->started), in_seconds(life->ended), in_seconds(start),
            in_seconds(end), replay->yaml);
    if (!attempt)
        return;

    // The history does not say which sockets a job had.
    char *live = memory_text(job->allocation);
    cut_all(live, ",\"socket_cpus\"", ']');

    char *allocation = simulated_allocation(replay, attempt);
    require(strcmp(live, allocation) == 0, "job %zu ran on %s, not %s, in:\n%s", index, live,
            allocation, replay->yaml);
    free(allocation);
    free(live);
}

static void count_job(struct replay *replay, size_t index, const struct live_job *job)
{
    struct coverage *coverage = replay->coverage;
    replay->jobs_checked++;
    coverage->jobs_ended_as[job->life.state]++;
    if (job->life.started == NEVER)
        return;

    if (job->life.saved > 0)
        coverage->jobs_resumed++;
    for (size_t field = 0; field < LENGTH(FIELDS_TO_COVER); field++)
        if (doc_get(replay->jobs->items[index].value, FIELDS_TO_COVER[field]))
            coverage->jobs_run_with[field]++;
}

// Only the jobs of a site have ids of their own.
static struct phrase id_of(const struct replay *replay, size_t index)
{
    const struct doc *id = doc_get(replay->jobs->items[index].value, "id");
    if (id)
        return phrase_of("%s", id->text);
    return phrase_of("%zu", index);
}

// What is left at the end are the jobs that would wait for ever.
static void check_unfinished(struct replay *replay)
{
    for (size_t index = 0; index < replay->jobs->count; index++) {
        const struct live_job *job = head_find(&replay->head, id_of(replay, index).text);
        if (job) {
            check_job(replay, index, job);
            count_job(replay, index, job);
        }
    }
}

static void check_and_delete_finished(struct replay *replay)
{
    for (size_t index = 0; index < replay->jobs->count; index++) {
        struct live_job *job = head_find(&replay->head, id_of(replay, index).text);
        if (!job || !live_job_is_finished(job))
            continue;

        check_job(replay, index, job);
        count_job(replay, index, job);
        head_propose(&replay->head, CHANGE_DELETE, job);
    }
}

static bool restarts(enum upset upset)
{
    return upset == UPSET_RESTART || upset == UPSET_DELETE_AND_RESTART;
}

// What is due at the head's present instant is left for the next commit.
static void upset_head(struct replay *replay, enum upset upset, const char *folder)
{
    struct head *head = &replay->head;
    if (upset == UPSET_COMPACT)
        lifecycle_compact(&head->lifecycle, head->now, NULL, NULL);
    if (upset == UPSET_COMPACT && head->provider)
        provider_follow_compaction(head->provider);
    if (restarts(upset))
        clocked_restart(head, replay->play, folder);
    if (upset == UPSET_DELETE_AND_RESTART)
        check_and_delete_finished(replay);
}

static void replay_on_head(struct replay *replay, enum upset upset, const char *folder)
{
    const struct workload *workload = &replay->play->run.workload;
    const struct doc *jobs = replay->jobs;
    struct head *head = &replay->head;
    clocked_open(head, replay->play, folder, 0);

    for (size_t index = 0; index < jobs->count; index++) {
        int64_t submit = workload->jobs.items[index].submit;
        if (submit > head->now) {
            clocked_commit(head);
            head_advance(head, submit);
            upset_head(replay, upset, folder);
        }

        json_t *fields = json_of_doc(jobs->items[index].value);
        char *text = json_dump_exact(fields);
        clocked_propose(head, id_of(replay, index).text, text);
        free(text);
        json_decref(fields);
    }
    clocked_commit(head);

    head_advance(head, replay->play->run.schedule.makespan + HOUR);
    check_and_delete_finished(replay);
    clocked_commit(head);
    check_unfinished(replay);
    assert_int_equal(replay->jobs_checked, jobs->count);
    head_close(head);
}

// The head books shared GPUs, but it neither slows a job nor fails one that overflows its memory.
static bool slows_or_fails_a_job(const struct schedule *schedule)
{
    for (size_t job = 0; job < schedule->submitted; job++) {
        bool overflows = schedule->failures && schedule->failures[job] == FAILURE_GPU_MEMORY;
        if (overflows || schedule_slowed_by_gpus(schedule, job) > 0)
            return true;
    }
    return false;
}

static bool must_be_left_out(const struct replay *replay, enum upset upset)
{
    const char *yaml = replay->yaml;
    if (slows_or_fails_a_job(&replay->play->run.schedule))
        return true;

    // A rule that learns takes a fresh look at the mix of jobs after either upset.
    bool learns = strstr(yaml, "placement: least-waste") || strstr(yaml, "placement: fgd");
    if (upset != UPSET_NONE && learns)
        return true;

    // So does the autoscaler `simple` at the jobs that wait for a boot.
    if (upset != UPSET_NONE && strstr(yaml, "autoscaler: simple"))
        return true;

    // Random draws and Slurm's timers begin anew at a restart.
    const struct scenario *scenario = &replay->play->scenario;
    size_t nodes = scenario->cluster_config.cluster.nodes.count;
    bool has_unstored_state =
        policy_is_random(&scenario->policy, nodes) || policy_models_slurm(&scenario->policy);
    return restarts(upset) && has_unstored_state;
}

static void replay_cases(struct coverage *coverage, uint64_t count, unsigned flavours,
                         enum upset upset)
{
    for (uint64_t number = 0; number < count; number++) {
        struct replay replay = {.coverage = coverage};
        simulate(&replay, number, flavours);

        const char *folder = NULL;
        if (restarts(upset))
            folder = text_of("state%zu", coverage->cases);

        coverage->cases++;
        if (must_be_left_out(&replay, upset))
            coverage->cases_left_out++;
        else
            replay_on_head(&replay, upset, folder);

        play_destroy(replay.play);
        free(replay.yaml);
    }
}

static void expect_left_out(const struct coverage *coverage, size_t max_percent)
{
    print_message("%zu of %zu cases were left out\n", coverage->cases_left_out, coverage->cases);
    require(100 * coverage->cases_left_out <= max_percent * coverage->cases,
            "that is more than %zu%%", max_percent);
}

static void expect_all_features(const struct coverage *coverage)
{
    for (size_t field = 0; field < LENGTH(FIELDS_TO_COVER); field++)
        require(coverage->jobs_run_with[field] >= MIN_JOBS_COVERED, "only %zu jobs ran with `%s`",
                coverage->jobs_run_with[field], FIELDS_TO_COVER[field]);

    for (enum job_state state = 0; state < JOB_STATES; state++)
        if (job_state_is_final(state) && state != JOB_FAILED)
            require(coverage->jobs_ended_as[state] >= MIN_JOBS_COVERED, "only %zu jobs were %s",
                    coverage->jobs_ended_as[state], JOB_STATE_NAMES[state]);

    require(coverage->jobs_resumed >= MIN_JOBS_COVERED, "only %zu jobs went on from a checkpoint",
            coverage->jobs_resumed);
}

static void replay_all_flavours(struct coverage *coverage, enum upset upset)
{
    static const unsigned FLAVOURS[] = {
        0,
        CASE_DEVICES,
        CASE_TENANTS,
        CASE_FOREIGN,
        CASE_TENANTS | CASE_FOREIGN,
        CASE_DEVICES | CASE_TENANTS | CASE_FOREIGN,
    };
    for (size_t index = 0; index < LENGTH(FLAVOURS); index++)
        replay_cases(coverage, 300, FLAVOURS[index], upset);
}

TEST(the_head_schedules_as_the_simulator_does)
{
    struct coverage coverage = {0};
    replay_all_flavours(&coverage, UPSET_NONE);
    expect_left_out(&coverage, 0);
    expect_all_features(&coverage);
}

// This flavour is made to slow jobs, but the rest of it has placement rules that no other has.
TEST(so_it_does_on_shared_gpus_as_long_as_no_job_is_slowed)
{
    struct coverage coverage = {0};
    replay_cases(&coverage, 200, CASE_DEVICES | CASE_SLOWING, UPSET_NONE);
    expect_left_out(&coverage, 50);
}

TEST(compacting_changes_no_schedule)
{
    struct coverage coverage = {0};
    replay_all_flavours(&coverage, UPSET_COMPACT);
    expect_left_out(&coverage, 12);
    expect_all_features(&coverage);
}

TEST(restarts_and_deletes_change_no_schedule)
{
    struct coverage coverage = {0};
    replay_cases(&coverage, 60, CASE_TENANTS, UPSET_DELETE_AND_RESTART);
    replay_cases(&coverage, 40, CASE_DEVICES | CASE_TENANTS | CASE_FOREIGN,
                 UPSET_DELETE_AND_RESTART);
    expect_left_out(&coverage, 35);
    expect_all_features(&coverage);
}

// No job is deleted here, since a dependency on one that is gone would count as met.
TEST(so_it_does_under_the_rules_of_a_site)
{
    struct coverage coverage = {0};
    for (enum upset upset = UPSET_NONE; upset <= UPSET_RESTART; upset++) {
        uint64_t count = restarts(upset) ? 40 : 150;
        replay_cases(&coverage, count, CASE_SITE, upset);
        replay_cases(&coverage, count, CASE_SITE | CASE_FOREIGN, upset);
    }
    expect_left_out(&coverage, 15);
    assert_true(coverage.jobs_ended_as[JOB_FAILED] >= MIN_JOBS_COVERED);
    assert_true(coverage.jobs_ended_as[JOB_PENDING] >= MIN_JOBS_COVERED);
}

// A restart is left out, since it loses the nodes that are idle or booting.
TEST(so_it_does_on_pools_that_scale)
{
    struct coverage coverage = {0};
    for (enum upset upset = UPSET_NONE; upset <= UPSET_COMPACT; upset++) {
        replay_cases(&coverage, 150, CASE_SCALING | CASE_TENANTS, upset);
        replay_cases(&coverage, 150, CASE_SCALING | CASE_DEVICES | CASE_FOREIGN, upset);
        replay_cases(&coverage, 50, CASE_SCALING | CASE_SITE, upset);
    }
    expect_left_out(&coverage, 35);
    expect_all_features(&coverage);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SANDBOXED(the_head_schedules_as_the_simulator_does),
        SANDBOXED(so_it_does_on_shared_gpus_as_long_as_no_job_is_slowed),
        SANDBOXED(compacting_changes_no_schedule),
        SANDBOXED(restarts_and_deletes_change_no_schedule),
        SANDBOXED(so_it_does_under_the_rules_of_a_site),
        SANDBOXED(so_it_does_on_pools_that_scale),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
