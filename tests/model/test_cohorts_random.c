// Seeded random trees of cohorts, under any policy, with the scheduler checking its caches. The
// auditor must find nothing, and every job must end after few attempts. COHORT_CASES=20000 tries
// more.
#include "sim/audit/audit.h"
#include "tests/support/cases_writer.h"
#include "tests/support/play.h"
#include "tests/support/sandbox.h"

enum { CASES = 600, QUEUES = 4, JOBS = 40, MAX_ATTEMPTS_PER_JOB = 10 };

static void write_amounts(struct case_writer *writer, const char *resource, int scale)
{
    fprintf(writer->file, "{nominal: {%s: %d}", resource, scale * draw_below(writer, 7));
    if (one_in(writer, 4))
        fprintf(writer->file, ", max_borrowed: {%s: %d}", resource, scale * draw_below(writer, 5));
    if (one_in(writer, 4))
        fprintf(writer->file, ", max_lent: {%s: %d}", resource, scale * draw_below(writer, 5));
    fputs("}", writer->file);
}

static void write_quotas(struct case_writer *writer)
{
    fputs(", flavors: {h: ", writer->file);
    write_amounts(writer, "gpus", 1);
    if (!one_in(writer, 3)) {
        fputs(", s: ", writer->file);
        write_amounts(writer, "gpus", 1);
    }
    if (one_in(writer, 3)) {
        fputs(", any: ", writer->file);
        write_amounts(writer, "cpus", 4);
    }
    fputs("}", writer->file);
}

static void write_queue(struct case_writer *writer, int number)
{
    fprintf(writer->file, "    q%d: {", number);
    CHOOSE(writer, "parent: ", "lab", "lab", "lab", "east", "east", "west", "root");
    write_quotas(writer);
    CHOOSE(writer, ", queueing: ", "", "", "", "strict");
    CHOOSE(writer, ", when_can_borrow: ", "", "try-next");
    CHOOSE(writer, ", when_can_evict: ", "", "evict");
    CHOOSE(writer, ", evict_own: ", "", "lower", "lower-or-newer");
    CHOOSE(writer, ", evict_borrowers: ", "", "lower", "any", "any");
    CHOOSE(writer, ", evict_to_borrow: ", "", "lower", "lower, evict_to_borrow_up_to: 1");
    CHOOSE(writer, ", ", "", "", "", "", "", "max: {jobs: 2}", "max: {nodes: 2}",
           "max_minutes: {gpus: 30}", "guarantee: {gpus: 4}, reclaim: true");
    fputs("}\n", writer->file);
}

static void write_policy(struct case_writer *writer)
{
    fputs("policy:\n", writer->file);
    CHOOSE(writer, "  preset: ", "kubernetes", "kubernetes", "kubernetes", "fcfs", "slurm",
           "kubernetes\n  preempt: {grace: 15, min_runtime: 20}",
           "kubernetes\n  preempt: {mode: resume}", "fcfs\n  backfill: easy",
           "fcfs\n  backfill: conservative", "fcfs\n  order: fair-share");
    fputs("\n  qos: {high: {quota_priority: 2}}\n"
          "  flavors: {h: {labels: {model: h}}, s: {labels: {model: s}}, any: {}}\n"
          "  accounts:\n"
          "    lab: {}\n"
          "    west: {parent: lab}\n"
          "    east: {parent: lab",
          writer->file);
    if (one_in(writer, 2))
        write_quotas(writer);
    fputs("}\n", writer->file);

    for (int queue = 0; queue < QUEUES; queue++)
        write_queue(writer, queue);
}

// Each job is cancelled in the end, since one may block a strict queue for good.
static void write_job(struct case_writer *writer, int submit)
{
    fprintf(writer->file, "    - {submit: %d, limit: 300, priority: %d", submit,
            draw_below(writer, 4));
    CHOOSE(writer, ", runtime: ", "0", "40", "100", "100", "100", "250", "250");
    CHOOSE(writer, ", account: ", "", "q0", "q0", "q1", "q1", "q2", "q2", "q3");
    CHOOSE(writer, ", gpus: ", "0", "1", "1", "1", "2", "2", "4");
    CHOOSE(writer, ", tasks: ", "", "", "", "2", "3");
    CHOOSE(writer, ", cpus: ", "0", "1", "3");
    CHOOSE(writer, ", ", "", "", "", "", "qos: high", "labels: {model: s}", "memory: 40GiB");
    CHOOSE(writer, ", cancel: ", "1d", "1d", "1d", "1d", "1d", "1100");
    fputs("}\n", writer->file);
}

static void write_case(uint64_t number)
{
    struct case_writer writer = {.file = fopen("case.yaml", "w"), .random_state = number + 1};
    require(writer.file, "cannot write the case");

    int gpus = one_in(&writer, 2) ? 4 : 16;
    fprintf(writer.file,
            "cluster:\n"
            "  h: {nodes: 3, cpus: 32, memory: 100GiB, gpus: %d, labels: {model: h}}\n"
            "  s: {nodes: 2, cpus: 32, memory: 100GiB, gpus: %d, labels: {model: s}}\n",
            gpus, gpus);
    write_policy(&writer);
    CHOOSE(&writer, "", "", "", "node_events: [{node: h-0, at: 200, for: 300, state: down}]\n",
           "reservations: {repair: {at: 400, for: 200, nodes: 'h-[0-1]'}}\n");

    fputs("workload:\n all:\n  jobs:\n", writer.file);
    int submit = 0;
    for (int job = 0; job < JOBS; job++) {
        submit += 10 * draw_below(&writer, 3);
        write_job(&writer, submit);
    }
    fclose(writer.file);
}

// cmocka cuts long messages short.
static const char *shown(uint64_t number)
{
    printf("%s\n", read_file("case.yaml"));
    fflush(stdout);
    return text_of("case %d, above", (int)number);
}

static bool has_strict_queue(const struct accounts *accounts)
{
    for (size_t index = 0; index < accounts->association_count; index++)
        if (accounts->associations[index].cohort.is_strict)
            return true;
    return false;
}

// Returns how many attempts were evicted.
static size_t check_case(uint64_t number)
{
    struct play *play = play_prepare(read_file("case.yaml"));
    play->scenario.policy.checks_caches = true;
    play->run.config.keeps_history = true;
    play->run.config.explains = number % 2 == 0;

    struct error error;
    require(replication_run(&play->run, &error), "%s in %s", error.text, shown(number));
    const struct schedule *schedule = &play->run.schedule;
    struct findings findings = audit(&play->run.config, schedule);
    require(findings.count == 0, "job %zu %s in %s", findings.first[0].job, findings.first[0].fault,
            shown(number));

    size_t attempts = schedule->history.attempts.count;
    require(attempts < (size_t)JOBS * MAX_ATTEMPTS_PER_JOB, "%zu attempts in %s", attempts,
            shown(number));
    for (size_t job = 0; job < JOBS && !has_strict_queue(&play->scenario.policy.accounts); job++)
        require(schedule->states[job] == JOB_REJECTED || schedule->outcomes[job].end < DAY,
                "job %zu was left waiting in %s", job, shown(number));

    size_t evictions = 0;
    for (size_t index = 0; index < attempts; index++)
        evictions += schedule->history.attempts.items[index].interruption == INTERRUPTION_EVICTION;
    play_destroy(play);
    return evictions;
}

TEST(random_cohorts_pass_the_auditor_and_finish)
{
    const char *wanted = getenv("COHORT_CASES");
    uint64_t count = wanted ? strtoull(wanted, NULL, 10) : CASES;
    size_t evictions = 0;
    for (uint64_t number = 0; number < count; number++) {
        write_case(number);
        evictions += check_case(number);
    }
    require(evictions > count, "only %zu evictions", evictions);
}

int main(void)
{
    const struct CMUnitTest tests[] = {SANDBOXED(random_cohorts_pass_the_auditor_and_finish)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
