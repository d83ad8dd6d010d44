#include "tests/support/planted_faults.h"

static bool was_planted[AUDIT_FAULT_COUNT];

struct play *sound_run(const char *scenario, const char *more_lines)
{
    struct play *play = play_run("%s%s", scenario, more_lines);
    struct findings findings = audit(&play->run.config, &play->run.schedule);
    require(findings.count == 0, "job %zu %s", findings.first[0].job, findings.first[0].fault);
    return play;
}

void expect_first_finding(struct findings findings, enum audit_fault fault)
{
    const char *text = AUDIT_FAULT_TEXTS[fault];
    require(findings.count > 0, "no fault found, where a job %s", text);
    assert_string_equal(findings.first[0].fault, text);
    assert_int_equal(findings.first[0].kind, fault);
    was_planted[fault] = true;
}

void expect_fault(struct play *play, enum audit_fault fault)
{
    expect_first_finding(audit(&play->run.config, &play->run.schedule), fault);
    play_destroy(play);
}

struct schedule *schedule_of(struct play *play)
{
    return &play->run.schedule;
}

struct history *history_of(struct play *play)
{
    return &schedule_of(play)->history;
}

struct pool *first_pool(struct play *play)
{
    return &play->scenario.cluster_config.cluster.pools.items[0];
}

struct attempt *first_attempt(struct play *play, size_t job)
{
    struct attempt *attempt = history_of(play)->attempts.items;
    while (attempt->job != job)
        attempt++;
    return attempt;
}

void move_end(struct play *play, size_t job, int64_t later_by)
{
    schedule_of(play)->outcomes[job].end += later_by;
    first_attempt(play, job)->end += later_by;
}

void move_job(struct play *play, size_t job, int64_t later_by)
{
    schedule_of(play)->outcomes[job].start += later_by;
    first_attempt(play, job)->start += later_by;
    move_end(play, job, later_by);
}

void expect_all_planted(int first, int end)
{
    for (int fault = first; fault < end; fault++) {
        require(AUDIT_FAULT_TEXTS[fault], "fault %d has no text", fault);
        require(was_planted[fault], "no case plants the fault '%s'", AUDIT_FAULT_TEXTS[fault]);
    }
}
