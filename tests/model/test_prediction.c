// Likely starts, on small histories whose right answers can be worked out by hand. Unless a test
// says otherwise, the cluster has one GPU, and each job takes it.
#include "tests/support/play.h"
#include "tests/support/sandbox.h"

#include "sim/prediction/prediction.h"
#include "sim/prediction/queue_state.h"

#define ONE_GPU "cluster: {n: {cpus: 8, gpus: 1}}\n"

// The moment of each test's snapshot.
#define NOW (28 * DAY)

struct row {
    int64_t submit;
    int64_t wait;
    int64_t runtime;
    int64_t limit;
    const char *user;
    int priority;
};

static FILE *open_history(void)
{
    FILE *file = fopen("history.csv", "w");
    require(file, "cannot write history.csv");
    fputs("submit,recorded_wait,runtime,limit,user,priority,gpus\n", file);
    return file;
}

static void add(FILE *file, struct row row)
{
    fprintf(file, "%.0f,%.0f,%.0f,%.0f,%s,%d,1\n", in_seconds(row.submit), in_seconds(row.wait),
            in_seconds(row.runtime), in_seconds(row.limit ? row.limit : 10 * HOUR),
            row.user ? row.user : "a", row.priority);
}

// Adds the row again after each `every`, until a day before the snapshot.
static void add_series(FILE *file, struct row row, int64_t every)
{
    for (; row.submit < NOW - DAY; row.submit += every)
        add(file, row);
}

// Adds a job that has run for `elapsed` at the snapshot, and goes on to its limit.
static void add_running(FILE *file, const char *user, int64_t elapsed)
{
    add(file, (struct row){.submit = NOW - elapsed, .runtime = 10 * HOUR, .user = user});
}

struct answer {
    struct likely_start start;    // of the last job that was submitted by NOW
    struct prediction prediction; // without its starts
};

// The snapshot is the history's own state at NOW, when some job must be submitted.
static struct answer predict_history(const char *site)
{
    struct play *play = play_prepare(text_of("%sworkload: history.csv\n", site));
    const struct workload *history = &play->run.workload;
    struct past past = past_create(history, NOW, YEAR);
    struct queue_state snapshot;
    queue_state_of_past(&snapshot, &past, past.jobs.count - 1);
    queue_state_add_run(&snapshot, &play->run.config, 0);
    require(snapshot.moment == NOW, "no job is submitted at the snapshot's moment");

    struct prediction_input input = {.snapshot = &snapshot.config, .history = history};
    struct answer answer = {.start = NO_LIKELY_START, .prediction = prediction_make(&input)};
    if (answer.prediction.starts)
        answer.start = answer.prediction.starts[snapshot.jobs.count - 1];

    prediction_free(&answer.prediction);
    queue_state_free(&snapshot);
    past_free(&past);
    play_destroy(play);
    return answer;
}

// Closes the history with a job that is submitted at NOW, and predicts its start.
static struct answer predict(const char *site, FILE *file)
{
    add(file, (struct row){.submit = NOW, .wait = 5 * DAY, .runtime = HOUR});
    fclose(file);
    return predict_history(site);
}

static void assert_minutes(int64_t time, double minutes)
{
    assert_near(in_seconds(time) / 60, minutes, 1);
}

// Where the history has no like waits, the range is that of the simulations, widened.
static void assert_simulated_range(struct likely_start start, double early, double late)
{
    assert_false(start.is_corrected);
    assert_minutes(start.early * 3, early);
    assert_minutes(start.late / 3, late);
}

TEST(a_running_job_is_expected_to_end_as_its_user_s_jobs_do)
{
    static const struct {
        const char *user;
        double minutes_left;
    } CASES[] = {{"quick", 90}, {"slow", 270}};

    for (size_t index = 0; index < LENGTH(CASES); index++) {
        FILE *file = open_history();
        add_series(file, (struct row){.runtime = 2 * HOUR, .user = "quick"}, 12 * HOUR);
        add_series(file, (struct row){.submit = 3 * HOUR, .runtime = 5 * HOUR, .user = "slow"},
                   12 * HOUR);
        add_running(file, CASES[index].user, 30 * MINUTE);

        struct likely_start start = predict(ONE_GPU, file).start;
        assert_minutes(start.median, CASES[index].minutes_left);
        assert_simulated_range(start, CASES[index].minutes_left, CASES[index].minutes_left);
    }
}

static struct likely_start behind_job_that_ran(int64_t elapsed)
{
    FILE *file = open_history();
    add_series(file, (struct row){.runtime = 2 * HOUR}, 12 * HOUR);
    add_series(file, (struct row){.submit = 3 * HOUR, .runtime = 6 * HOUR}, 12 * HOUR);
    add_running(file, "a", elapsed);
    return predict(ONE_GPU, file).start;
}

TEST(only_run_times_longer_than_a_job_has_run_are_drawn_for_it)
{
    assert_simulated_range(behind_job_that_ran(HOUR), 60, 300);
    assert_simulated_range(behind_job_that_ran(3 * HOUR), 180, 180);

    struct likely_start to_its_limit = behind_job_that_ran(8 * HOUR);
    assert_minutes(to_its_limit.median, 120);
}

static int64_t median_with_weekly_urgent_job(int64_t time_of_week)
{
    FILE *file = open_history();
    add_series(file, (struct row){.submit = 12 * HOUR, .runtime = 2 * HOUR}, DAY);
    add_series(
        file, (struct row){.submit = time_of_week, .runtime = 3 * HOUR, .user = "b", .priority = 1},
        7 * DAY);
    add(file, (struct row){.runtime = MINUTE, .user = "c"});
    add_running(file, "a", HOUR);
    return predict(ONE_GPU "policy: {order: priority}\n", file).start.median;
}

TEST(jobs_that_arrive_at_this_time_of_the_week_may_go_first)
{
    assert_minutes(median_with_weekly_urgent_job(30 * MINUTE), 60 + 180);
    assert_minutes(median_with_weekly_urgent_job(DAY + 30 * MINUTE), 60);
}

// The GPU is free at each submit, but the jobs waited for two hours all the same.
static FILE *history_with_unexplained_waits(void)
{
    FILE *file = open_history();
    add_series(file, (struct row){.wait = 2 * HOUR, .runtime = 10 * MINUTE}, 3 * HOUR);
    return file;
}

TEST(waits_that_the_simulation_misses_are_learnt_from_the_history)
{
    struct answer answer = predict(ONE_GPU, history_with_unexplained_waits());
    assert_minutes(answer.start.early, 0);
    assert_minutes(answer.start.median, 120);
    assert_minutes(answer.start.late, 120);
    assert_int_equal(answer.prediction.uncorrected, 0);
    assert_contains(answer.prediction.basis.text, "corrected by how the real waits differed");
}

TEST(a_history_without_a_queue_does_not_correct_a_long_wait)
{
    FILE *file = open_history();
    add_series(file, (struct row){.wait = MINUTE, .runtime = 9 * HOUR}, 10 * HOUR);
    add_running(file, "a", HOUR);

    struct answer answer = predict(ONE_GPU, file);
    assert_minutes(answer.start.median, 480);
    assert_int_equal(answer.prediction.uncorrected, 1);
    assert_contains(answer.prediction.basis.text, "too few like waits");
}

TEST(no_range_reaches_into_maintenance)
{
    const char *site = "cluster: {n: {cpus: 8, gpus: 1, maintenance: [{at: 673h, for: 23h}]}}\n";
    struct likely_start start = predict(site, history_with_unexplained_waits()).start;
    assert_minutes(start.early, 24 * 60);
    assert_minutes(start.median, 26 * 60);
}

// The jobs vary enough for the draws and the corrections to matter.
static struct likely_start predict_with_future(int64_t future_runtime, int64_t future_wait)
{
    FILE *file = open_history();
    for (int64_t job = 0; job < 300; job++)
        add(file, (struct row){.submit = job * 2 * HOUR,
                               .wait = (int64_t)(mix64((uint64_t)job) % 200) * MINUTE,
                               .runtime = (1 + job % 7) * 20 * MINUTE});

    add(file, (struct row){.submit = NOW - 30 * MINUTE, .runtime = future_runtime});
    add(file, (struct row){.submit = NOW - MINUTE, .wait = future_wait, .runtime = future_runtime});
    add(file, (struct row){.submit = NOW, .wait = future_wait - HOUR, .runtime = future_runtime});
    add(file, (struct row){.submit = NOW + future_wait, .runtime = future_runtime});
    fclose(file);
    return predict_history(ONE_GPU).start;
}

TEST(what_happens_after_the_snapshot_changes_nothing)
{
    struct likely_start first = predict_with_future(HOUR, HOUR);
    struct likely_start second = predict_with_future(9 * HOUR, 3 * DAY);
    assert_true(first.early < first.median && first.median < first.late);
    assert_memory_equal(&first, &second, sizeof first);
}

TEST(a_short_or_missing_history_gives_words_and_no_range)
{
    FILE *file = open_history();
    add_series(file, (struct row){.runtime = HOUR}, 3 * DAY);
    struct answer answer = predict(ONE_GPU, file);
    assert_true(answer.start.median == NEVER);
    assert_contains(answer.prediction.basis.text, "only 9 jobs");

    struct play *play = play_prepare(ONE_GPU "workload: {all: {jobs: [{runtime: 1}]}}\n");
    struct prediction none =
        prediction_make(&(struct prediction_input){.snapshot = &play->run.config});
    assert_null(none.starts);
    assert_contains(none.basis.text, "no history");
    play_destroy(play);
}

TEST(a_job_that_cannot_start_has_no_range)
{
    const char *site = ONE_GPU "node_events: [{node: n-0, at: 27d, for: 10d, state: down}]\n";
    struct answer answer = predict(site, history_with_unexplained_waits());
    assert_true(answer.start.median == NEVER);
    assert_int_equal(answer.prediction.unreached, 0);
}

TEST(a_very_long_queue_gets_fewer_simulations_and_says_so)
{
    FILE *file = history_with_unexplained_waits();
    for (int job = 0; job < 15000; job++)
        add(file, (struct row){.submit = NOW, .wait = DAY, .runtime = HOUR});

    struct answer answer = predict(ONE_GPU, file);
    assert_in_range(answer.prediction.replications, 1, 19);
    assert_contains(answer.prediction.basis.text, "fewer simulations");
    assert_minutes(answer.start.median, 15000 * 10);
}

TEST(the_range_allows_for_the_fewer_passes_that_a_long_slurm_queue_gets)
{
    // The last job has the highest priority, and the running one ends in two minutes.
    FILE *file = open_history();
    add_series(file, (struct row){.runtime = 62 * MINUTE}, DAY);
    add_running(file, "a", HOUR);
    for (int job = 0; job < 1800; job++)
        add(file, (struct row){.submit = NOW, .wait = DAY, .runtime = HOUR, .user = "b"});
    add(file, (struct row){.submit = NOW, .wait = DAY, .runtime = HOUR, .priority = 1});
    fclose(file);

    struct likely_start start = predict_history(ONE_GPU "policy: slurm\n").start;
    assert_true(start.early <= 2 * MINUTE && start.late >= 2 * MINUTE);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SANDBOXED(a_running_job_is_expected_to_end_as_its_user_s_jobs_do),
        SANDBOXED(only_run_times_longer_than_a_job_has_run_are_drawn_for_it),
        SANDBOXED(jobs_that_arrive_at_this_time_of_the_week_may_go_first),
        SANDBOXED(waits_that_the_simulation_misses_are_learnt_from_the_history),
        SANDBOXED(a_history_without_a_queue_does_not_correct_a_long_wait),
        SANDBOXED(no_range_reaches_into_maintenance),
        SANDBOXED(what_happens_after_the_snapshot_changes_nothing),
        SANDBOXED(a_short_or_missing_history_gives_words_and_no_range),
        SANDBOXED(a_job_that_cannot_start_has_no_range),
        SANDBOXED(a_very_long_queue_gets_fewer_simulations_and_says_so),
        SANDBOXED(the_range_allows_for_the_fewer_passes_that_a_long_slurm_queue_gets),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
