#include "loadgen/run/load_test.h"

#include "base/util/clock.h"
#include "loadgen/targets/credential.h"

// A limit on open files is worth a warning if it allows fewer calls in flight than this.
enum { AMPLE_CONNECTIONS = 1000 };

bool load_test_connect(struct load_test *test, struct error *error)
{
    struct target *target = &test->target;
    test->client = http_client_create(&target->http, error);
    if (!test->client)
        return false;

    credential_renew_if_due(target, test->client, test->warnings);
    if (!target->api->identify(target, test->client, error))
        return false;

    if (target_has_pods(target) && !target->first_versions[COLLECTION_EVENTS])
        warn(test->warnings, "the namespace's events cannot be read, so a Job that a quota keeps "
                             "from making pods will look stuck");

    int64_t max_connections = http_client_max_connections(test->client);
    if (max_connections < min_i64(test->config.max_in_flight, AMPLE_CONNECTIONS))
        warn(test->warnings, "`ulimit -Hn` allows only %lld requests in flight",
             (long long)max_connections);
    test->config.max_in_flight = min_i64(test->config.max_in_flight, max_connections);
    return true;
}

bool load_test_includes_job(const struct load_test *test, size_t index)
{
    const struct workload *workload = test->source.workload;
    return index < workload->jobs.count && workload->jobs.items[index].submit <= test->until;
}

struct job_plan load_test_plan_job(const struct load_test *test, size_t index)
{
    const struct workload *workload = test->source.workload;
    const struct job *job = &workload->jobs.items[index];
    return (struct job_plan){
        .request = workload_request(workload, job->request),
        .user = intern_at(&workload->users, job->user),
        .workload_job = (uint32_t)index,
        .submit = job->submit,
        .cancel = job->cancel,
        .runtime = job->runtime,
        .limit = job->limit,
    };
}

static bool check_job(const struct load_test *test, size_t index, struct error *error)
{
    const struct target *target = &test->target;
    struct job_plan plan = load_test_plan_job(test, index);
    struct sleep_job job = job_plan_to_send(&plan, "");
    if (target->api->check_job(target, &job, test->warnings, error))
        return true;

    const struct workload *workload = test->source.workload;
    const char *stream = intern_at(&workload->streams, workload->jobs.items[index].stream);
    error_prefix(error, "a job of %.200s has %s: ", stream,
                 human_count((double)plan.request->tasks, "task").text);
    return false;
}

bool load_test_check_jobs(const struct load_test *test, struct error *error)
{
    // Each shard checks the jobs of all, so that they all refuse a test or all accept it.
    size_t max_jobs = (size_t)test->config.max_jobs * test->shard_count;
    for (size_t index = 0; index < max_jobs && load_test_includes_job(test, index); index++)
        if (!check_job(test, index, error))
            return false;
    return true;
}

bool load_test_begin(struct load_test *test, FILE *requests_csv, struct error *error)
{
    test->total = tally_create();
    test->cpu_time_before = clock_now(CLOCK_PROCESS_CPUTIME_ID);
    test->dispatcher =
        dispatcher_create(&test->target, &test->config, test->client, test->run.text, requests_csv);
    test->dispatcher->warnings = test->warnings;
    return run_journal_create(&test->journal, test->run.text, &test->target, error);
}

// Sets the run's clock so that it reads 0 at `start_at`.
static void start_clock(struct load_test *test)
{
    int64_t date = clock_now(CLOCK_REALTIME);
    if (test->start_at == 0)
        test->start_at = date;
    test->dispatcher->start = clock_now(CLOCK_MONOTONIC) + (test->start_at - date);
}

bool load_test_replay(struct load_test *test, struct error *error)
{
    struct ledger *ledger = &test->dispatcher->ledger;
    for (size_t job = test->shard; load_test_includes_job(test, job); job += test->shard_count)
        ledger_add_job(ledger, load_test_plan_job(test, job));
    if (!run_journal_extend(&test->journal, ledger, error))
        return false;

    struct load_segment segment = {
        .purpose = PURPOSE_LOAD,
        .wait = WAIT_FOR_ENDS,
        .until = test->until,
        .patience = test->config.patience,
    };
    start_clock(test);
    test->ending = pacer_run_segment(test->dispatcher, segment);

    head_estimate_update(&test->estimate, ledger, 0);
    return true;
}

// The time spent waiting for a final list that never came is no part of the test.
static int64_t end_of_test(const struct dispatcher *dispatcher)
{
    int64_t end = dispatcher_now(dispatcher);
    if (dispatcher_is_head_silent(dispatcher))
        end = dispatcher->load_end;
    return max_i64(end, 0);
}

static void close_all_jobs(struct ledger *ledger, int64_t now)
{
    for (size_t index = 0; index < ledger->jobs.count; index++)
        ledger_close_job(ledger, index, now);
}

static bool has_sent_any(const struct ledger *ledger)
{
    for (size_t index = 0; index < ledger->jobs.count; index++)
        if (ledger->jobs.items[index].submit.state != SUBMIT_UNSENT)
            return true;
    return false;
}

// The journal is kept for as long as any of its jobs may be on the head.
static void close_journal(struct load_test *test)
{
    if (!test->keeps_jobs && !cleanup_is_incomplete(&test->cleanup))
        run_journal_delete(&test->journal);
    run_journal_close(&test->journal);
}

static void count_duration(const struct dispatcher *dispatcher, int64_t end, struct tally *total)
{
    tally_raise_peak(total, PEAK_DURATION, end);

    const struct last_answers *last = &dispatcher->last;
    if (last->failure > last->success && last->failure > dispatcher->load_end)
        tally_raise_peak(total, PEAK_SILENT_TIME, end - last->success);
}

static void count_totals(const struct load_test *test)
{
    struct tally *total = test->total;
    tally_join(total, &test->dispatcher->tally);
    job_audit_count(&test->dispatcher->ledger, test->source, LONG_AGO, NEVER, total);

    total->counts[COUNT_STOPPED] = test->cleanup.stopped;
    total->counts[COUNT_DELETED] = test->cleanup.deleted;
    total->counts[COUNT_UNDELETED] = test->cleanup.undeleted;
    total->counts[COUNT_PODS_LEFT] = test->cleanup.pods;
    total->counts[COUNT_UNSURE] = test->cleanup.unsure;
    total->counts[COUNT_CPU_TIME] = clock_now(CLOCK_PROCESS_CPUTIME_ID) - test->cpu_time_before;
}

bool load_test_end(struct load_test *test, struct error *error)
{
    struct dispatcher *dispatcher = test->dispatcher;
    if (dispatcher->is_aborted) {
        test->keeps_jobs = false;
        *error = dispatcher->abort_error;
    }

    int64_t end = end_of_test(dispatcher);
    count_duration(dispatcher, end, test->total);
    close_all_jobs(&dispatcher->ledger, end);

    test->cleanup = (struct cleanup_report){0};
    if (!test->keeps_jobs && has_sent_any(&dispatcher->ledger))
        test->cleanup = cleanup_run(dispatcher);
    close_journal(test);

    // This comes after the clean-up, so that even a broken invariant leaves no jobs on the head.
    ledger_check(&dispatcher->ledger);
    count_totals(test);

    test->interruptions = http_client_interruptions(test->client);
    http_client_destroy(test->client);
    test->client = NULL;
    return !dispatcher->is_aborted;
}

bool load_test_clean_run(struct load_test *test, const char *run, struct error *error)
{
    if (!run_journal_reopen(&test->journal, run, &test->target, error))
        return false;

    // Even without a journal there must be one job, to adopt whatever a list shows of the run.
    struct dispatcher *dispatcher =
        dispatcher_create(&test->target, &test->config, test->client, run, NULL);
    dispatcher->warnings = test->warnings;
    struct ledger *ledger = &dispatcher->ledger;
    ledger->adopts_strays = true;
    ledger_inherit_job(ledger);
    while (ledger->jobs.count < test->journal.tag_count)
        ledger_inherit_job(ledger);

    close_all_jobs(ledger, dispatcher_now(dispatcher));
    test->cleanup = cleanup_run(dispatcher);

    // With neither a journal nor a list, there is no telling what the run sent.
    if (!test->journal.file && !test->cleanup.has_complete_list)
        test->cleanup.unsure++;

    test->interruptions = http_client_interruptions(test->client);
    close_journal(test);
    ledger_check(ledger);
    dispatcher_destroy(dispatcher);
    return true;
}

void load_test_free(struct load_test *test)
{
    http_client_destroy(test->client);

    // A test that failed before it sent anything has no use for its journal.
    if (test->dispatcher && test->dispatcher->next_job == 0)
        run_journal_delete(&test->journal);
    run_journal_close(&test->journal);

    dispatcher_destroy(test->dispatcher);
    tally_destroy(test->total);
    target_free(&test->target);
}
