// Jobs with different offsets fall into different classes of the queue, which costs time. So jobs
// share an offset where they differ only as far as stale priorities do, and that changes no order.
#include "sim/engine/priority_offsets.h"

#include <math.h>

#include "base/util/memory.h"
#include "base/util/sort.h"
#include "scheduler/query_priority.h"
#include "workloads/snapshot/snapshot.h"

struct waiting {
    size_t job;
    uint32_t user;
    int64_t recorded;
    size_t first_priority; // the modelled ones, one for each of its partitions
    size_t priority_count;
    double difference; // from the modelled priority to the recorded one
};

struct offset_search {
    const struct sim_config *site;
    struct priority_offsets *offsets;
    ARRAY(struct waiting) jobs;
    priority_list priorities;
    double tolerance;
};

// A recorded priority has lost its fraction, and lacks the age since Slurm last worked it out.
static double most_that_age_lacks(const struct slurm_tuning *tuning)
{
    if (tuning->age_weight == 0)
        return 0;
    double part = fmin((double)tuning->calc_period / (double)tuning->max_age, 1);
    return 1 + (double)tuning->age_weight * part;
}

static double sum_of_weights(const struct slurm_tuning *tuning)
{
    return (double)(tuning->age_weight + tuning->share_weight + tuning->size_weight +
                    tuning->partition_weight + tuning->qos_weight + tuning->account_weight);
}

// Slurm shows a job's priority in just one of its partitions, and does not say which.
static void choose_difference(const struct offset_search *search, struct waiting *job,
                              double expected)
{
    job->difference = INFINITY;
    for (size_t index = 0; index < job->priority_count; index++) {
        double modelled = search->priorities.items[job->first_priority + index];
        double difference = (double)job->recorded + search->tolerance / 2 - modelled;
        if (fabs(difference - expected) < fabs(job->difference - expected))
            job->difference = difference;
    }
}

static void add_waiting(struct offset_search *search, struct scheduler *scheduler, size_t index,
                        uint32_t shape)
{
    const struct workload *workload = search->site->workload;
    const struct job *job = &workload->jobs.items[index];
    const struct request_source *source = request_source(workload_request(workload, job->request));
    if (source->recorded_priority == 0 || scheduler_rejection(scheduler, shape))
        return;

    struct waiting waiting = {.job = index,
                              .user = job->user,
                              .recorded = source->recorded_priority,
                              .first_priority = search->priorities.count};
    struct submission submission = {
        .shape = shape, .limit = job->limit, .time = -source->prior_age};
    query_priorities(scheduler, &submission, 0, &search->priorities);
    waiting.priority_count = search->priorities.count - waiting.first_priority;
    choose_difference(search, &waiting, 0);
    array_push(&search->jobs, waiting);
}

// Users are ranked among all that the scheduler knows, so it is first shown every request.
static void model_priorities(struct offset_search *search)
{
    const struct sim_config *site = search->site;
    const struct workload *workload = site->workload;
    struct scheduler *scheduler = scheduler_create(site->cluster, site->policy, site->seed);
    size_t request_count = intern_count(&workload->requests);
    uint32_t *shapes = memory_zeroed(request_count + 1, sizeof *shapes);
    for (size_t index = 0; index < request_count; index++)
        shapes[index] = scheduler_shape_for(scheduler, workload_request(workload, index));

    for (size_t index = 0; index < workload->jobs.count; index++)
        add_waiting(search, scheduler, index, shapes[workload->jobs.items[index].request]);
    free(shapes);
    scheduler_destroy(scheduler);
}

static int compare_doubles(double a, double b)
{
    return (a > b) - (a < b);
}

static int compare_by_user(const void *first, const void *second)
{
    const struct waiting *a = first;
    const struct waiting *b = second;
    if (a->user != b->user)
        return compare_i64(a->user, b->user);
    return compare_doubles(a->difference, b->difference);
}

static int compare_by_recorded(const void *first, const void *second)
{
    const struct waiting *a = first;
    const struct waiting *b = second;
    return compare_i64(a->recorded, b->recorded);
}

// Of two in the middle, the one that is nearer to 0. It sorts the values, and is 0 for none.
static int64_t median_of(int64_t *values, size_t count)
{
    if (count == 0)
        return 0;

    sort_i64(values, count);
    int64_t lower = values[(count - 1) / 2];
    int64_t upper = values[count / 2];
    return llabs(lower) < llabs(upper) ? lower : upper;
}

static int64_t offset_for(const struct offset_search *search, double difference)
{
    return fabs(difference) <= search->tolerance ? 0 : llround(difference);
}

// The jobs are those of one user. An offset that is more than all the weights together was given to
// that job alone.
static int64_t offset_of_user(const struct offset_search *search, const struct waiting *jobs,
                              size_t count)
{
    bool has_single_partition = false;
    for (size_t index = 0; index < count; index++)
        has_single_partition |= jobs[index].priority_count == 1;

    double largest = sum_of_weights(&search->site->policy->slurm);
    ARRAY(int64_t) offsets = {0};
    for (size_t index = 0; index < count; index++) {
        bool is_telling = jobs[index].priority_count == 1 || !has_single_partition;
        if (is_telling && fabs(jobs[index].difference) <= largest)
            array_push(&offsets, offset_for(search, jobs[index].difference));
    }

    int64_t median = median_of(offsets.items, offsets.count);
    array_free(&offsets);
    return median;
}

// The jobs are those of one user, whose offset is known.
static void share_offsets(struct offset_search *search, struct waiting *jobs, size_t count)
{
    int64_t of_user = search->offsets->of_users[jobs[0].user];
    for (size_t index = 0; index < count; index++)
        choose_difference(search, &jobs[index], (double)of_user);
    qsort(jobs, count, sizeof *jobs, compare_by_user);

    int64_t shared = of_user;
    for (size_t index = 0; index < count; index++) {
        double difference = jobs[index].difference;
        if (fabs(difference - (double)of_user) <= search->tolerance)
            shared = of_user;
        else if (fabs(difference - (double)shared) > search->tolerance)
            shared = offset_for(search, difference);
        search->offsets->of_jobs[jobs[index].job] = shared;
    }
}

// Returns the offset of a usual user. One who has no job that waits is taken to have that.
static int64_t find_offsets_by_user(struct offset_search *search, bool *has_waiting)
{
    struct waiting *jobs = search->jobs.items;
    qsort(jobs, search->jobs.count, sizeof *jobs, compare_by_user);

    // With this 0 among them, a single user does not speak for all.
    ARRAY(int64_t) of_users = {0};
    array_push(&of_users, 0);
    for (size_t first = 0; first < search->jobs.count;) {
        uint32_t user = jobs[first].user;
        size_t count = 1;
        while (first + count < search->jobs.count && jobs[first + count].user == user)
            count++;

        has_waiting[user] = true;
        search->offsets->of_users[user] = offset_of_user(search, &jobs[first], count);
        array_push(&of_users, search->offsets->of_users[user]);
        share_offsets(search, &jobs[first], count);
        first += count;
    }

    int64_t usual = median_of(of_users.items, of_users.count);
    array_free(&of_users);
    return usual;
}

// Raises each job that a shared offset has left behind one with a lower recorded priority.
static void restore_order(struct offset_search *search)
{
    array_sort(&search->jobs, compare_by_recorded);

    double highest = -INFINITY;
    double highest_below = -INFINITY; // among those with a lower recorded priority
    for (size_t index = 0; index < search->jobs.count; index++) {
        const struct waiting *job = &search->jobs.items[index];
        if (index > 0 && job->recorded != job[-1].recorded)
            highest_below = highest;
        if (job->priority_count > 1)
            continue;

        int64_t *offset = &search->offsets->of_jobs[job->job];
        double modelled = search->priorities.items[job->first_priority];
        if (modelled + (double)*offset <= highest_below)
            *offset = (int64_t)floor(highest_below - modelled) + 1;
        highest = fmax(highest, modelled + (double)*offset);
    }
}

// Only differences count, so offsets are from that of a usual user. A user who comes later then
// needs none.
static void find_offsets(struct offset_search *search)
{
    const struct workload *workload = search->site->workload;
    struct priority_offsets *offsets = search->offsets;
    size_t user_count = intern_count(&workload->users);
    offsets->of_jobs = memory_zeroed(workload->jobs.count, sizeof *offsets->of_jobs);
    offsets->of_users = memory_zeroed(user_count, sizeof *offsets->of_users);

    bool *has_waiting = memory_zeroed(user_count, sizeof *has_waiting);
    int64_t usual = find_offsets_by_user(search, has_waiting);
    restore_order(search);

    for (size_t user = 0; user < user_count; user++)
        if (has_waiting[user])
            offsets->of_users[user] -= usual;
    for (size_t index = 0; index < search->jobs.count; index++)
        offsets->of_jobs[search->jobs.items[index].job] -= usual;
    free(has_waiting);
}

// Priorities that are all the same have not been worked out yet, as after the start of a site. That
// is over within minutes, and an offset would last.
static bool all_are_equal(const struct workload *workload)
{
    int64_t first = 0;
    for (size_t index = 0; index < intern_count(&workload->requests); index++) {
        int64_t recorded = request_source(workload_request(workload, index))->recorded_priority;
        if (first == 0)
            first = recorded;
        else if (recorded != 0 && recorded != first)
            return false;
    }
    return true;
}

// A slurm.conf need not say so, as priority/basic was the default of older releases. The snapshot
// has its jobs in that order already.
static bool most_are_basic(const struct workload *workload)
{
    int64_t balance = 0;
    for (size_t index = 0; index < intern_count(&workload->requests); index++) {
        int64_t recorded = request_source(workload_request(workload, index))->recorded_priority;
        if (recorded != 0)
            balance += recorded >= LOWEST_BASIC_PRIORITY ? 1 : -1;
    }
    return balance > 0;
}

void priority_offsets_find(struct priority_offsets *offsets, const struct sim_config *site)
{
    *offsets = (struct priority_offsets){0};
    const struct policy *policy = site->policy;
    if (!query_has_priorities(policy) || policy->slurm.is_basic)
        return;
    if (all_are_equal(site->workload) || most_are_basic(site->workload))
        return;

    struct offset_search search = {
        .site = site, .offsets = offsets, .tolerance = most_that_age_lacks(&policy->slurm)};
    model_priorities(&search);
    if (search.jobs.count > 0)
        find_offsets(&search);
    array_free(&search.jobs);
    array_free(&search.priorities);
}

void priority_offsets_free(struct priority_offsets *offsets)
{
    free(offsets->of_jobs);
    free(offsets->of_users);
}
