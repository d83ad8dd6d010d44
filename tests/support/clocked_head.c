#include "tests/support/clocked_head.h"

#include "base/util/memory.h"

void clocked_open_at_speed(struct head *head, const struct play *play, const char *state_folder,
                           int64_t now, int64_t speed)
{
    struct head_config config = {.submit_context = scenario_submit_context(&play->scenario),
                                 .policy = &play->scenario.policy,
                                 .seed = scenario_scheduler_seed(&play->scenario, 0),
                                 .state_folder = state_folder,
                                 .retention = NEVER,
                                 .speed = speed,
                                 .origin = now};
    struct error error;
    require(head_open(head, &config, now, &error), "%s", error.text);
}

void clocked_open(struct head *head, const struct play *play, const char *state_folder, int64_t now)
{
    clocked_open_at_speed(head, play, state_folder, now, MILLION);
}

void clocked_restart(struct head *head, const struct play *play, const char *state_folder)
{
    int64_t now = head->now;
    int64_t speed = head->speed;
    head_close(head);
    clocked_open_at_speed(head, play, state_folder, now, speed);
}

static char *body_of(const char *id, const char *fields)
{
    char *quoted = memory_text(fields);
    for (char *quote = strchr(quoted, '\''); quote; quote = strchr(quote, '\''))
        *quote = '"';

    json_t *body = json_pack("{ss ss s{ss}}", "submission_id", id, "entrypoint", "sleep inf",
                             "metadata", "headroom.job", quoted);
    char *text = json_dump_exact(body);
    json_decref(body);
    free(quoted);
    return text;
}

void clocked_propose(struct head *head, const char *id, const char *fields)
{
    char *body = body_of(id, fields);
    struct submit_config submit = {.submit_context = head->submit_context, .speed = head->speed};
    struct job_request request;
    struct error error;
    struct live_job *job = submission_read(body, strlen(body), &submit, &request, &error);
    free(body);
    require(job, "%s: %s", fields, error.text);

    head_propose_submit(head, job, &request);
    job_request_free(&request);
}

void clocked_commit(struct head *head)
{
    struct error error;
    require(head_commit(head, &error), "%s", error.text);
}

void clocked_submit(struct head *head, const char *id, const char *fields)
{
    clocked_propose(head, id, fields);
    clocked_commit(head);
}

void clocked_change(struct head *head, enum change_kind kind, const char *id)
{
    struct live_job *job = head_find(head, id);
    require(job, "there is no job %s", id);
    head_propose(head, kind, job);
    clocked_commit(head);
}

const char *clocked_state(const struct head *head, const char *id)
{
    const struct live_job *job = head_find(head, id);
    if (!job)
        return "gone";
    return JOB_STATE_NAMES[job->life.state];
}
