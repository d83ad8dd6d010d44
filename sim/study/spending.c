#include "sim/study/spending.h"

#include <math.h>

#include "base/metrics/figure.h"
#include "base/util/memory.h"

#define HOURS_PER_YEAR ((double)YEAR / HOUR)

// A run keeps up with its jobs if they arrive during at least this share of it.
#define MIN_ARRIVAL_SHARE 0.5

struct rent_window {
    int64_t from; // the rent between these two times counts
    int64_t to;
    int64_t arrival_time; // in which the jobs that cause it arrive
};

static struct rent_window rent_window_of(const struct replication *run)
{
    int64_t measured_end = sim_config_measured_end(&run->config, &run->schedule);
    int64_t arrivals_end = min_i64(run->workload.arrivals_end, run->config.until);
    if (run->workload.period_end > 0)
        arrivals_end = measured_end;

    struct rent_window window = {.from = run->config.warmup, .to = measured_end};
    window.arrival_time = max_i64(arrivals_end - window.from, 0);

    // The work that a warm-up leaves over stands in for that which is left when the arrivals end.
    // To pay for both would count it twice.
    double measured_time = (double)(window.to - window.from);
    if (window.from > 0 && (double)window.arrival_time >= MIN_ARRIVAL_SHARE * measured_time)
        window.to = min_i64(arrivals_end, measured_end);
    return window;
}

// In hours.
static double time_within(struct rent_window window, int64_t from, int64_t to)
{
    return (double)max_i64(min_i64(to, window.to) - max_i64(from, window.from), 0) / HOUR;
}

// Returns a new array with the hours for which the instances of each pool were paid.
static double *paid_hours_by_pool(const struct replication *run, struct rent_window window)
{
    const struct cluster *cluster = run->config.cluster;
    double *hours = memory_zeroed(cluster->pools.count, sizeof *hours);
    for (size_t index = 0; index < run->schedule.instances.count; index++) {
        const struct instance *instance = &run->schedule.instances.items[index];
        hours[cluster->nodes.items[instance->node].pool] +=
            time_within(window, instance->launched, instance->removed);
    }
    return hours;
}

// Whether no work from before the window stands in for that which its jobs leave at its end.
static bool begins_empty(const struct replication *run, struct rent_window window)
{
    if (window.from > 0)
        return false;

    for (size_t index = 0; index < run->schedule.submitted; index++)
        if (run->workload.jobs.items[index].already_running)
            return false;
    return true;
}

// A window that ends before the run does misses some work, and that is no saving. Waiting moves
// work out of it, and a cluster that begins empty has had less to do than it will from then on.
// Returns the work that is due in such a time, over that which was done.
static double backlog_factor(const struct replication *run, struct rent_window window)
{
    const struct schedule *schedule = &run->schedule;
    if (!schedule->cut_off && window.to >= schedule->makespan)
        return 1;

    bool counts_gpus = run->load.gpu_seconds > 0;
    bool is_first_window = begins_empty(run, window);
    double due = 0;
    double done = 0;
    for (size_t index = 0; index < schedule->submitted; index++) {
        const struct job *job = &run->workload.jobs.items[index];
        struct outcome outcome = schedule->outcomes[index];
        bool will_start = schedule->cut_off && schedule->states[index] == JOB_PENDING;
        if (outcome.start == NEVER && !will_start)
            continue;

        struct request_totals total = request_total(workload_request(&run->workload, job->request));
        double size = counts_gpus ? total.gpus : total.cpus;
        int64_t length = outcome.end == NEVER ? job_duration(job) : outcome.end - outcome.start;

        // As jobs keep arriving, each window does the rest of those of the one before.
        int64_t begin = is_first_window && job->submit < window.to ? 0 : job->submit;
        due += size * time_within(window, begin, begin + length);
        if (outcome.start != NEVER)
            done += size * time_within(window, outcome.start, outcome.start + length);
    }
    return done > 0 ? due / done : 1;
}

static void add_to_member(json_t *object, const char *key, double amount)
{
    json_put_number(object, key, json_number_value(json_object_get(object, key)) + amount);
}

void spending_measure(json_t *figures, const struct replication *run)
{
    const struct cluster *cluster = run->config.cluster;
    if (!cluster_scales(cluster))
        return;

    struct rent_window window = rent_window_of(run);
    double window_hours = time_within(window, window.from, window.to);
    double *paid_hours = paid_hours_by_pool(run, window);
    double backlog = backlog_factor(run, window);

    json_t *spending = json_put(figures, "spending", json_object());
    json_put_number(spending, "arrival_time", in_seconds(window.arrival_time));
    json_t *owned = json_put(spending, "owned", json_pack("{si}", YEARLY_COST_FIGURE, 0));
    json_t *pools = json_put(spending, "pools", json_object());

    // The parts of a pool share its name, and are added up.
    for (size_t index = 0; index < cluster->pools.count; index++) {
        const struct pool *part = &cluster->pools.items[index];
        double price = pool_hourly_price(part);
        double least_nodes = part->nodes;
        double extra_hours = 0;
        if (part->autoscale.is_on) {
            least_nodes = part->autoscale.min;
            extra_hours = backlog * (paid_hours[index] - least_nodes * window_hours);
        } else {
            add_to_member(owned, YEARLY_COST_FIGURE, least_nodes * price * HOURS_PER_YEAR);
        }

        json_t *pool = json_object_get(pools, part->name);
        if (!pool)
            pool = json_put(pools, part->name, json_object());
        add_to_member(pool, "price_per_hour", least_nodes * price);
        add_to_member(pool, "cost", extra_hours * price);
    }
    free(paid_hours);
}

bool spending_varies(const json_t *figures)
{
    return json_object_get(figures, "spending") != NULL;
}

void burst_test_add(struct burst_test *test, const json_t *figures)
{
    double measured_time = figure_get(figures, "measured_time");
    test->longest_run = fmax(test->longest_run, measured_time);
    if (!spending_varies(figures))
        return;

    // A run that rejects most of the work ends early without keeping up.
    test->has_rent = true;
    bool does_the_work = figure_get(figures, "lost_work.rejected") < 0.5;
    double arrival_time = figure_get(figures, "spending.arrival_time");
    if (does_the_work && arrival_time >= MIN_ARRIVAL_SHARE * measured_time)
        test->some_run_keeps_up = true;
}

double burst_test_period(const struct burst_test *test)
{
    return test->some_run_keeps_up ? 0 : test->longest_run;
}

void spending_add_yearly_costs(json_t *figures, double burst_period)
{
    json_t *spending = json_object_get(figures, "spending");
    if (!spending) {
        double price = figure_get(figures, "cluster.price_per_hour");
        if (!isnan(price))
            json_put_number(figures, YEARLY_COST_FIGURE, price * HOURS_PER_YEAR);
        return;
    }

    double period = fmax(figure_get(figures, "spending.arrival_time"), burst_period);
    if (period == 0)
        period = figure_get(figures, "measured_time");
    double periods_per_year = period > 0 ? in_seconds(YEAR) / period : 0;
    double total = 0;
    const char *name;
    json_t *pool;
    json_object_foreach (json_object_get(spending, "pools"), name, pool) {
        double cost = figure_in(pool, "spending.pools.*", "price_per_hour") * HOURS_PER_YEAR +
                      figure_in(pool, "spending.pools.*", "cost") * periods_per_year;
        json_put_number(pool, YEARLY_COST_FIGURE, cost);
        total += cost;
    }

    // To the cent, so that no rent is exactly 0.
    double rented =
        round(100 * (total - figure_get(figures, "spending.owned.cost_per_year"))) / 100;
    json_put_number(json_put(spending, "rented", json_object()), YEARLY_COST_FIGURE, rented);
    json_put_number(spending, "period", period);
    json_put_number(figures, YEARLY_COST_FIGURE, total);
}
