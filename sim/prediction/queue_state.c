#include "sim/prediction/queue_state.h"

#include "base/util/sort.h"
#include "workloads/model/request_terms.h"

// The run time of a job without a limit, until one is drawn.
#define RUN_TIME_WITHOUT_LIMIT YEAR

static void configure_run(struct queue_state *state, const struct sim_config *site)
{
    const struct workload *history = state->past->workload;
    state->workload.epoch = history->epoch + state->moment;
    state->workload.names_users = history->names_users;
    state->cluster = *site->cluster;

    state->config = sim_config_unobserved(site);
    state->config.workload = &state->workload;
    state->config.cluster = &state->cluster;
    state->config.until = NEVER;
    state->config.warmup = 0;
}

void queue_state_free(struct queue_state *state)
{
    array_free(&state->jobs);
    workload_free(&state->workload);
    arena_free(&state->arena);
}

static void copy_texts(struct intern *to, const struct intern *from)
{
    for (size_t index = 0; index < intern_count(from); index++)
        intern_add_text(to, intern_at(from, index));
}

// A history counts a wait from when the job became eligible, as its age does. But a job that is
// over a limit may have no age.
static int64_t time_in_queue(const struct request_source *source)
{
    if (source->prior_age > 0 || request_source_holds_job(source))
        return source->prior_age;
    return source->prior_wait;
}

static struct present_job snapshot_job(const struct past *past, const struct workload *snapshot,
                                       const struct job *job)
{
    const struct request *request = workload_request(snapshot, job->request);
    const struct request_source *source = request_source(request);
    const char *name = intern_at(&snapshot->users, job->user);
    uint32_t user = intern_find(&past->workload->users, name, strlen(name));

    int64_t elapsed = job->already_running ? source->prior_runtime : 0;
    int64_t limit = job->limit == NEVER ? NEVER : job->limit + elapsed;
    return (struct present_job){
        .traits = job_traits_of(request, user, limit),
        .user = job->user,
        .waited = time_in_queue(source),
        .elapsed = elapsed,
        .is_waiting = !job->already_running,
        .is_held = request_source_holds_job(source),
        .past_job = NO_INDEX,
    };
}

void queue_state_of_snapshot(struct queue_state *state, const struct past *past,
                             const struct sim_config *snapshot, int64_t moment)
{
    const struct workload *given = snapshot->workload;
    *state = (struct queue_state){
        .past = past, .moment = moment, .user_count = intern_count(&given->users)};
    configure_run(state, snapshot);

    struct workload *workload = &state->workload;
    copy_texts(&workload->streams, &given->streams);
    copy_texts(&workload->users, &given->users);
    copy_texts(&workload->ids, &given->ids);
    for (size_t user = 0; user < given->priority_offsets.count; user++)
        array_push(&workload->priority_offsets, given->priority_offsets.items[user]);

    for (size_t index = 0; index < given->jobs.count; index++) {
        struct job job = given->jobs.items[index];
        array_push(&state->jobs, snapshot_job(past, given, &job));

        const struct request *request = workload_request(given, job.request);
        job.request = intern_add(&workload->requests, request, sizeof *request);
        job.submit = 0;
        array_push(&workload->jobs, job);
    }
}

// A job of the past, without the holds and the dependencies that it had in its day.
static struct job job_of_past(struct queue_state *state, const struct past_job *job, int64_t waited,
                              int64_t elapsed)
{
    const struct workload *history = state->past->workload;
    struct request request = *workload_request(history, job->recorded->request);
    struct request_source source = *request_source(&request);
    source.after = NULL;
    source.is_held = 0;
    source.begin_after = 0;
    source.prior_wait = waited;
    source.prior_age = waited;
    source.prior_runtime = elapsed;

    struct workload *workload = &state->workload;
    uint32_t user = intern_add_text(&workload->users, intern_at(&history->users, job->traits.user));
    request.source = intern_copy(&workload->parts, &source, sizeof source);
    request = workload_raised_request(workload, request, user);
    return (struct job){
        .limit = job->traits.limit,
        .cancel = NEVER,
        .recorded_wait = NEVER,
        .request = intern_add(&workload->requests, &request, sizeof request),
        .user = user,
        .id = (uint32_t)workload->jobs.count,
        .id_kind = ID_GENERATED,
    };
}

void queue_state_add_arrival(struct queue_state *state, const struct past_job *job, int64_t submit,
                             int64_t runtime, int64_t cancel)
{
    struct job arrival = job_of_past(state, job, 0, 0);
    arrival.submit = submit;
    arrival.runtime = runtime;
    arrival.cancel = cancel;
    array_push(&state->workload.jobs, arrival);
}

static void add_job_of_past(struct queue_state *state, uint32_t index, bool is_waiting)
{
    const struct past_job *job = &state->past->jobs.items[index];
    int64_t wait_end = is_waiting ? state->moment : job->start;
    array_push(&state->jobs, (struct present_job){.traits = job->traits,
                                                  .user = job->traits.user,
                                                  .waited = wait_end - job->submit,
                                                  .elapsed = state->moment - wait_end,
                                                  .is_waiting = is_waiting,
                                                  .past_job = index});
}

void queue_state_of_past(struct queue_state *state, const struct past *past, size_t last_job)
{
    const struct past_job *jobs = past->jobs.items;
    int64_t moment = jobs[last_job].submit;
    *state = (struct queue_state){
        .past = past, .moment = moment, .user_count = intern_count(&past->workload->users)};

    for (uint32_t index = 0; index < last_job; index++)
        if (jobs[index].end > moment && jobs[index].start <= moment)
            add_job_of_past(state, index, false);
    for (uint32_t index = 0; index < last_job; index++)
        if (past_job_wait_end(&jobs[index]) > moment)
            add_job_of_past(state, index, true);
    add_job_of_past(state, (uint32_t)last_job, true);
}

// So that the running jobs all fit again, the largest are placed first. The waiting ones follow in
// order of submission.
static int compare_present(const void *first, const void *second)
{
    const struct present_job *a = first;
    const struct present_job *b = second;
    if (a->is_waiting != b->is_waiting)
        return a->is_waiting ? 1 : -1;
    if (!a->is_waiting && a->traits.has_gpus != b->traits.has_gpus)
        return a->traits.has_gpus ? -1 : 1;
    if (!a->is_waiting && a->traits.size != b->traits.size)
        return compare_i64(b->traits.size, a->traits.size);
    return compare_i64(a->past_job, b->past_job);
}

static void add_to_workload(struct queue_state *state, const struct present_job *present)
{
    const struct past_job *past_job = &state->past->jobs.items[present->past_job];
    struct job job = job_of_past(state, past_job, present->waited, present->elapsed);
    job.already_running = !present->is_waiting;
    job.runtime = RUN_TIME_WITHOUT_LIMIT;
    if (job.limit != NEVER) {
        job.limit = max_i64(job.limit - present->elapsed, 1);
        job.runtime = job.limit;
    }
    array_push(&state->workload.jobs, job);
}

// Reservations are known in advance, and keep their dates. `time` is the state's moment on the
// cluster's clock.
static void move_reservations(struct queue_state *state, int64_t time)
{
    struct cluster *cluster = &state->cluster;
    struct reservation *moved =
        arena_zeroed(&state->arena, cluster->reservation_count, sizeof *moved);
    for (size_t index = 0; index < cluster->reservation_count; index++) {
        moved[index] = cluster->reservations[index];
        moved[index].from -= time;
        if (moved[index].to != NEVER)
            moved[index].to -= time;
    }
    cluster->reservations = moved;
}

// As in a snapshot, a node that is out is not known to come back, and no other is known to go.
static void keep_present_node_events(struct queue_state *state, int64_t time)
{
    struct cluster *cluster = &state->cluster;
    struct node_event *kept = arena_zeroed(&state->arena, cluster->node_event_count, sizeof *kept);
    size_t count = 0;
    for (size_t index = 0; index < cluster->node_event_count; index++) {
        const struct node_event *event = &cluster->node_events[index];
        if (event->from > time || event->to <= time)
            continue;

        kept[count] = (struct node_event){.node = event->node, .state = event->state, .to = NEVER};
        count++;
    }
    cluster->node_events = kept;
    cluster->node_event_count = count;
}

void queue_state_add_run(struct queue_state *state, const struct sim_config *site,
                         int64_t site_moment)
{
    configure_run(state, site);
    move_reservations(state, state->moment - site_moment);
    keep_present_node_events(state, state->moment - site_moment);

    intern_add_text(&state->workload.streams, "history");
    array_sort(&state->jobs, compare_present);
    for (size_t index = 0; index < state->jobs.count; index++)
        add_to_workload(state, &state->jobs.items[index]);
}
