// The head and the simulator give the same schedule on seeded cases, also when the head is
// compacted, or restarted and rid of its finished jobs, as it goes.
#include "tests/support/clocked_head.h"

#include "base/util/format.h"
#include "base/util/memory.h"
#include "tests/support/cases.h"

enum upset { UPSET_NONE, UPSET_COMPACT, UPSET_DELETE_AND_RESTART };

struct replay {
    char *yaml;
    struct play *play;
    struct head head;
    size_t jobs_checked;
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

// A head's nodes never go down, and it cannot know its jobs in advance.
static void simulate(struct replay *replay, uint64_t number, unsigned flavours)
{
    replay->yaml = random_case(number, flavours);
    cut_all(replay->yaml, ", outages: ", ']');
    cut_all(replay->yaml, ", failures: ", '}');

    const char *yaml = replay->yaml;
    if (strstr(yaml, "least-waste"))
        yaml = replaced(yaml, "least-waste", "least-waste\n  learning: as-it-goes");

    struct play *play = play_prepare(yaml);
    play->trial.config.until = NEVER;
    play->trial.config.keeps_history = true;
    struct error error;
    require(replication_run(&play->trial, &error), "%s", error.text);
    replay->play = play;
}

static int64_t last_start(const struct history *history, size_t job)
{
    int64_t start = NEVER;
    for (size_t index = 0; index < history->attempts.count; index++) {
        const struct attempt *attempt = &history->attempts.items[index];
        if (attempt->job == job)
            start = attempt->interruption == INTERRUPTION_NONE ? attempt->start : NEVER;
    }
    return start;
}

static void check_and_delete_finished(struct replay *replay)
{
    const struct schedule *schedule = &replay->play->trial.schedule;
    for (size_t index = 0; index < schedule->submitted; index++) {
        struct live_job *job = head_find(&replay->head, phrase_of("%zu", index).text);
        if (!job || !live_job_is_finished(job))
            continue;

        const char *state = JOB_STATE_NAMES[job->life.state];
        const char *simulated = JOB_STATE_NAMES[schedule->states[index]];
        int64_t start = last_start(&schedule->history, index);
        int64_t end = schedule->outcomes[index].end;
        bool has_same_times = job->life.state == JOB_REJECTED ||
                              (job->life.started == start && job->life.ended == end);
        require(strcmp(state, simulated) == 0 && has_same_times,
                "job %zu is %s (%g-%g), not %s (%g-%g), in:\n%s", index, state,
                in_seconds(job->life.started), in_seconds(job->life.ended), simulated,
                in_seconds(start), in_seconds(end), replay->yaml);
        replay->jobs_checked++;
        head_propose(&replay->head, CHANGE_DELETE, job);
    }
}

// What is due at the head's present instant is left for the next commit.
static void upset_head(struct replay *replay, enum upset upset, const char *folder)
{
    struct head *head = &replay->head;
    if (upset == UPSET_COMPACT)
        head->lifecycle.scheduler =
            scheduler_compact(head->lifecycle.scheduler, head->now, NULL, NULL);
    if (upset == UPSET_DELETE_AND_RESTART) {
        clocked_restart(head, replay->play, folder);
        check_and_delete_finished(replay);
    }
}

static void replay_on_head(struct replay *replay, enum upset upset, const char *folder)
{
    const struct workload *workload = &replay->play->trial.workload;
    const struct doc *stream = doc_get(doc_get(replay->play->scenario.root, "workload"), "all");
    const struct doc *jobs = doc_get(stream, "jobs");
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
        char *text = json_exact(fields);
        clocked_propose(head, phrase_of("%zu", index).text, text);
        free(text);
        json_decref(fields);
    }
    clocked_commit(head);

    head_advance(head, YEAR);
    check_and_delete_finished(replay);
    clocked_commit(head);
    assert_int_equal(replay->jobs_checked, jobs->count);
    head_close(head);
}

// A rule that learns takes a fresh look at the mix of jobs after either upset, and the draws of
// `random` begin anew at a restart.
static bool may_place_otherwise(const char *yaml, enum upset upset)
{
    if (upset == UPSET_NONE)
        return false;
    if (strstr(yaml, "placement: least-waste") || strstr(yaml, "placement: fgd"))
        return true;
    return upset == UPSET_DELETE_AND_RESTART && strstr(yaml, "placement: random");
}

static void replay_cases(uint64_t count, unsigned flavours, enum upset upset)
{
    for (uint64_t number = 0; number < count; number++) {
        struct replay replay = {0};
        simulate(&replay, number, flavours);

        const char *folder = NULL;
        if (upset == UPSET_DELETE_AND_RESTART)
            folder = text_of("state%d", (int)number);
        if (!may_place_otherwise(replay.yaml, upset))
            replay_on_head(&replay, upset, folder);
        play_destroy(replay.play);
        free(replay.yaml);
    }
}

static const unsigned FLAVOURS[] = {0, CASE_DEVICES, CASE_TENANTS, CASE_FOREIGN,
                                    CASE_TENANTS | CASE_FOREIGN};

TEST(the_head_schedules_as_the_simulator_does)
{
    for (size_t index = 0; index < LENGTH(FLAVOURS); index++)
        replay_cases(300, FLAVOURS[index], UPSET_NONE);
}

TEST(compacting_changes_no_schedule)
{
    for (size_t index = 0; index < LENGTH(FLAVOURS); index++)
        replay_cases(300, FLAVOURS[index], UPSET_COMPACT);
}

TEST(restarts_and_deletes_change_no_schedule)
{
    replay_cases(60, CASE_TENANTS, UPSET_DELETE_AND_RESTART);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SANDBOXED(the_head_schedules_as_the_simulator_does),
        SANDBOXED(compacting_changes_no_schedule),
        SANDBOXED(restarts_and_deletes_change_no_schedule),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
