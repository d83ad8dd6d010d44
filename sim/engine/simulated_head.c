#include "sim/engine/simulated_head.h"

#include "sim/engine/active_jobs.h"
#include "sim/engine/engine_state.h"

// When the head is done with a submit, if it is busy with earlier ones until the given time. It
// serves a submit even if the client has given up on it.
static int64_t served_at(const struct head_model *model, int64_t busy_until, const struct job *job)
{
    return max_i64(busy_until, job->submit) + model->submit_time;
}

static bool times_out(const struct head_model *model, const struct job *job, int64_t served)
{
    return served - job->submit > model->timeout;
}

int64_t simulated_head_next_answer(const struct engine *engine)
{
    const struct simulated_head *head = &engine->head;
    if (head->answered == engine->schedule->submitted)
        return NEVER;

    const struct job *job = &engine->jobs[head->answered];
    int64_t served = served_at(&head->model, head->busy_until, job);
    if (times_out(&head->model, job, served))
        return job->submit + head->model.timeout;
    return served;
}

void simulated_head_answer(struct engine *engine)
{
    struct simulated_head *head = &engine->head;
    size_t index = head->answered;
    const struct job *job = &engine->jobs[index];
    head->answered++;
    head->busy_until = served_at(&head->model, head->busy_until, job);

    if (times_out(&head->model, job, head->busy_until))
        active_job_fail_submit(engine, index);
    else
        active_job_submit(engine, index);
}

int64_t simulated_head_next_start(const struct engine *engine)
{
    if (simulated_head_may_start(&engine->head, engine->now.time) || !engine_has_queue(engine))
        return NEVER;
    return engine->head.next_start;
}

// The head's pace is fixed, so nothing that happens later can change the answers.
void simulated_head_foresee(const struct engine *engine, uint8_t *prospects)
{
    const struct simulated_head *head = &engine->head;
    int64_t served = head->busy_until;
    for (size_t index = head->answered; index < engine->schedule->submitted; index++) {
        const struct job *job = &engine->jobs[index];
        served = served_at(&head->model, served, job);
        if (times_out(&head->model, job, served))
            prospects[index] = JOB_FAILED;
        else if (engine->schedule->rejections[job->request])
            prospects[index] = JOB_REJECTED;
    }
}
