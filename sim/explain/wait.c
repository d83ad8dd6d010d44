#include "sim/explain/explain.h"

#include "base/io/json.h"
#include "base/util/memory.h"
#include "sim/explain/advice.h"
#include "sim/results/figures.h"

enum { BLOCKERS_KEPT = 10 };

// A time through which the job waited for one cause, and nothing changed.
struct stretch {
    int64_t from, to;
    int64_t roomless_before; // the time before it in which the job did not fit
    uint8_t cause;
    uint32_t first_in_line;
};

struct snapshot {
    int64_t time, length;
    struct supply supply;
    struct vacancy vacancy;
};

struct watcher {
    struct observer observer;
    size_t job;
    ARRAY(struct stretch) stretches;
    bool is_waiting;
    struct snapshot latest, longest[CAUSES];
    int64_t roomless;
};

static bool is_for_room(uint8_t cause)
{
    return cause != CAUSE_QUEUE && cause != CAUSE_HEAD;
}

static void end_stretch(struct watcher *watcher, int64_t time)
{
    if (!watcher->is_waiting)
        return;
    struct stretch *last = &array_last(&watcher->stretches);
    last->to = time;
    watcher->latest.length = time - last->from;
    watcher->roomless += is_for_room(last->cause) ? time - last->from : 0;
    if (watcher->latest.length > watcher->longest[last->cause].length)
        watcher->longest[last->cause] = watcher->latest;
    watcher->is_waiting = false;
}

static void watch(struct observer *observer, const struct engine *engine)
{
    struct watcher *watcher = (struct watcher *)observer;
    int64_t now = engine_now(engine);
    struct standing standing = engine_standing(engine, watcher->job);
    end_stretch(watcher, now);
    if (!standing.is_waiting)
        return;
    watcher->is_waiting = true;
    array_push(&watcher->stretches, (struct stretch){now, now, watcher->roomless, standing.cause,
                                                     standing.first_in_line});
    struct scheduler *scheduler = engine_scheduler(engine);
    watcher->latest = (struct snapshot){now, 0, query_supply(scheduler, standing.shape),
                                        query_vacancy(scheduler, standing.shape)};
}

static void stop_watching(struct observer *observer, const struct engine *engine)
{
    end_stretch((struct watcher *)observer, engine_now(engine));
}

// For how long the job had not fitted by this time.
static int64_t roomless_by(const struct watcher *watcher, int64_t time)
{
    size_t low = 0;
    for (size_t high = watcher->stretches.count; high - low > 1;) {
        size_t middle = (low + high) / 2;
        *(watcher->stretches.items[middle].from <= time ? &low : &high) = middle;
    }
    const struct stretch *stretch = &watcher->stretches.items[low];
    return stretch->roomless_before + (is_for_room(stretch->cause)
                                           ? max_i64(min_i64(time, stretch->to) - stretch->from, 0)
                                           : 0);
}

// The nodes on which it ran in the end; if it never did, all that suit it. The caller frees them.
static bool *nodes_wanted(const struct replication *run, size_t job)
{
    const struct cluster *cluster = run->config.cluster;
    const struct history *history = &run->schedule.history;
    const struct request *request =
        workload_request(&run->workload, run->workload.jobs.items[job].request);
    bool *wanted = memory_zeroed(cluster->nodes.count, sizeof *wanted);
    for (size_t index = 0; index < history->attempt_nodes.count; index++)
        wanted[history->attempt_nodes.items[index].node] |=
            history->attempts.items[history->attempt_nodes.items[index].attempt].job == job;
    for (size_t node = 0; run->schedule.outcomes[job].start == NEVER && node < cluster->nodes.count;
         node++)
        wanted[node] = pool_suits(cluster_pool_of(cluster, node), request);
    return wanted;
}

// How much a berth held of what the job lacked, as a part of what one of its tasks needs.
static double part_held(const struct watcher *watcher, const struct request *wanted,
                        const struct request *held, uint32_t tasks)
{
    const struct snapshot *longest = watcher->longest;
    bool lacked_main = longest[CAUSE_FULL].length + longest[CAUSE_FRAGMENTED].length +
                           longest[CAUSE_GPU_MEMORY].length >
                       0;
    double part = lacked_main ? ratio((double)held->gpus, (double)wanted->gpus) : 0;
    if (longest[CAUSE_CPU].length > 0 || (lacked_main && !wanted->gpus))
        part += ratio((double)held->cpus, (double)wanted->cpus);
    if (longest[CAUSE_MEMORY].length > 0)
        part += ratio((double)held->memory, (double)wanted->memory);
    for (const struct resource *each = wanted->resources;
         longest[CAUSE_RESOURCES].length > 0 && each->name; each++)
        part += ratio((double)resource_amount(held->resources, each->name), (double)each->amount);
    return tasks * part / (double)wanted->tasks;
}

// By job: the time for which it was in the way, less where it held only part of what was needed.
static double *blame_of(const struct replication *run, const struct watcher *watcher)
{
    const struct schedule *schedule = &run->schedule;
    const struct job *jobs = run->workload.jobs.items;
    double *blame = memory_zeroed(schedule->submitted, sizeof *blame);
    bool *wanted = nodes_wanted(run, watcher->job);
    for (size_t index = 0; watcher->roomless > 0 && index < schedule->history.attempt_nodes.count;
         index++) {
        const struct attempt_node *attempt_node = &schedule->history.attempt_nodes.items[index];
        const struct attempt *attempt = &schedule->history.attempts.items[attempt_node->attempt];
        bool fills_quota = watcher->longest[CAUSE_QUOTA].length > 0 &&
                           jobs[attempt->job].user == jobs[watcher->job].user;
        if (wanted[attempt_node->node] || fills_quota)
            blame[attempt->job] +=
                (double)(roomless_by(watcher, attempt->end) -
                         roomless_by(watcher, attempt->start)) *
                (fills_quota +
                 part_held(
                     watcher, workload_request(&run->workload, jobs[watcher->job].request),
                     request_part(workload_request(&run->workload, jobs[attempt->job].request),
                                  attempt_node->part),
                     attempt_node->tasks));
    }
    for (size_t index = 0; index < watcher->stretches.count; index++) {
        const struct stretch *stretch = &watcher->stretches.items[index];
        if (stretch->cause == CAUSE_QUEUE)
            blame[stretch->first_in_line] += (double)(stretch->to - stretch->from);
    }
    blame[watcher->job] = 0;
    free(wanted);
    return blame;
}

static void put_interruptions(const struct schedule *schedule, size_t job, json_t *summary)
{
    int64_t count = 0, queued = 0, since = NEVER;
    for (size_t index = 0; index < schedule->history.attempts.count; index++) {
        const struct attempt *attempt = &schedule->history.attempts.items[index];
        if (attempt->job != job)
            continue;
        queued += since == NEVER ? 0 : attempt->start - since;
        since = attempt->interruption ? attempt->end : NEVER;
        count += since != NEVER;
    }
    queued += since == NEVER ? 0 : schedule_end(schedule, job) - since;
    json_put_number(summary, "interruptions", (double)count);
    json_put_number(summary, "later_waits", in_seconds(queued));
}

static json_t *job_outline(const struct replication *run, const struct job_ids *ids, size_t index)
{
    const struct job *job = &run->workload.jobs.items[index];
    struct outcome outcome = run->schedule.outcomes[index];
    json_t *outline = json_pack("{ss ss ss}", "id", job_id(ids, index), "user",
                                intern_at(&run->workload.users, job->user), "state",
                                JOB_STATE_NAMES[run->schedule.states[index]]);
    json_put(outline, "request",
             figures_of_request(workload_request(&run->workload, job->request)));
    enum failure failure =
        run->schedule.states[index] == JOB_FAILED ? run->schedule.failures[index] : FAILURE_NONE;
    json_put(outline, "failure", failure ? json_string(FAILURE_WORDS[failure]) : NULL);
    json_put_number(outline, "submit", in_seconds(job->submit));
    json_put(outline, "start",
             outcome.start == NEVER ? NULL : json_of_number(in_seconds(outcome.start)));
    json_put(outline, "end", outcome.end == NEVER ? NULL : json_of_number(in_seconds(outcome.end)));
    return outline;
}

static void put_blockers(const struct replication *run, const struct job_ids *ids,
                         const struct watcher *watcher, json_t *summary)
{
    double *blame = blame_of(run, watcher);
    json_t *names = json_put(summary, "blockers", json_array());
    json_t *outlines = json_put(summary, "blocker_jobs", json_array());
    while (json_array_size(names) < BLOCKERS_KEPT) {
        size_t worst = 0;
        for (size_t job = 1; job < run->schedule.submitted; job++)
            worst = blame[job] > blame[worst] ? job : worst;
        if (blame[worst] <= 0)
            break;
        blame[worst] = 0;
        json_array_append_new(names, json_string(job_id(ids, worst)));
        json_array_append_new(outlines, job_outline(run, ids, worst));
    }
    free(blame);
}

static void put_causes(const struct watcher *watcher, json_t *summary)
{
    int64_t times[CAUSES] = {0};
    int64_t wait = 0;
    for (size_t index = 0; index < watcher->stretches.count; index++)
        times[watcher->stretches.items[index].cause] +=
            watcher->stretches.items[index].to - watcher->stretches.items[index].from;
    json_t *causes = json_put(summary, "causes", json_object());
    json_t *examples = json_put(summary, "examples", json_object());
    for (size_t cause = 0; cause < CAUSE_NO_DEMAND; cause++) {
        const struct snapshot *snapshot = &watcher->longest[cause];
        json_put_number(causes, CAUSE_NAMES[cause], in_seconds(times[cause]));
        wait += times[cause];
        if (times[cause] == 0)
            continue;
        json_t *example = json_put(examples, CAUSE_NAMES[cause], json_object());
        json_put_number(example, "time", in_seconds(snapshot->time));
        json_put_number(example, "needed", in_wholes(snapshot->supply.needed));
        json_put_number(example, "free", in_wholes(snapshot->supply.free));
        json_put_number(example, "most_on_a_node", in_wholes(snapshot->vacancy.best_node));
        json_put_number(example, "cpus", in_wholes(snapshot->vacancy.cpus));
        json_put_number(example, "memory_mib",
                        (double)min_i64(snapshot->vacancy.memory, MEMORY_MAX) / MIB);
        json_put_number(example, "slots", (double)snapshot->vacancy.slots);
    }
    json_put_number(summary, "wait", in_seconds(wait));
}

static void put_advice(struct replication *run, size_t job, json_t *summary)
{
    json_t *changes = json_put(summary, "changes", advice_for(run, job));
    json_t *advice = json_put(summary, "advice", json_array());
    for (size_t index = 0; index < json_array_size(changes); index++)
        json_array_append(advice, json_object_get(json_array_get(changes, index), "text"));
}

bool explain_job(struct replication *run, const struct job_ids *ids, size_t job, json_t *summary,
                 struct error *error)
{
    struct watcher watcher = {{watch, stop_watching}, .job = job};
    run->config.observer = &watcher.observer;
    run->config.keeps_history = true;
    schedule_free(&run->schedule);
    bool done = engine_run(&run->config, &run->schedule, error);
    run->config.observer = NULL;
    if (done && job >= run->schedule.submitted)
        done = fail(
            error, "the job '%.200s' is submitted only after the clock stops; give a later --until",
            job_id(ids, job));
    if (done) {
        const char *rejection = run->schedule.rejections[run->workload.jobs.items[job].request];
        json_object_update_new(summary, figures_of_cluster(run->config.cluster));
        json_put(summary, "job", json_string(job_id(ids, job)));
        json_put(summary, "outline", job_outline(run, ids, job));
        json_put(summary, "rejection", rejection ? json_of_words(rejection) : NULL);
        put_causes(&watcher, summary);
        put_interruptions(&run->schedule, job, summary);
        put_blockers(run, ids, &watcher, summary);
        put_advice(run, job, summary);
    }
    array_free(&watcher.stretches);
    return done;
}
