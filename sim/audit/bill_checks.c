#include "sim/audit/bill_checks.h"

#include <math.h>

#include "base/metrics/figure.h"
#include "base/util/memory.h"

// Relative. The figures are sums of doubles, in another order.
#define TOLERANCE 1e-9

// The time for which the cluster is paid.
struct billing_period {
    int64_t from;
    int64_t to;
};

// The hours are those of the pools that scale.
struct bill {
    double cost;
    double paid_hours;
    double booting_hours;
    double busy_hours;
};

static struct billing_period period_of(const struct auditor *auditor)
{
    const struct sim_config *config = auditor->config;
    struct billing_period period = {.from = config->warmup, .to = auditor->schedule->makespan};
    if (config->workload->period_end > 0)
        period.to = min_i64(config->workload->period_end, config->until);
    return period;
}

static double hours_within(struct billing_period period, int64_t from, int64_t to)
{
    return (double)max_i64(min_i64(to, period.to) - max_i64(from, period.from), 0) / HOUR;
}

static double price_of_an_hour(const struct pool *pool)
{
    int64_t lifetime = pool->lifetime > 0 ? pool->lifetime : DEFAULT_LIFETIME;
    return pool->price_per_hour + pool->purchase_price * HOUR / (double)lifetime;
}

// Attempts are in order of their starts, so each adds what lies beyond those before it.
static double busy_hours(const struct auditor *auditor, struct billing_period period)
{
    int64_t *busy_until = memory_zeroed(auditor->config->cluster->nodes.count, sizeof *busy_until);
    double hours = 0;
    for (size_t number = 0; number < auditor->schedule->history.attempts.count; number++) {
        const struct attempt *attempt = auditor_attempt(auditor, number);
        for (size_t index = 0; index < attempt->attempt_node_count; index++) {
            uint32_t node = auditor_node_alloc(auditor, attempt, index)->node;
            if (auditor_pool(auditor, node)->autoscale.is_on)
                hours +=
                    hours_within(period, max_i64(attempt->start, busy_until[node]), attempt->end);
            busy_until[node] = max_i64(busy_until[node], attempt->end);
        }
    }
    free(busy_until);
    return hours;
}

static struct bill bill_of(const struct auditor *auditor)
{
    const struct cluster *cluster = auditor->config->cluster;
    struct billing_period period = period_of(auditor);
    struct bill bill = {.busy_hours = busy_hours(auditor, period)};

    for (size_t index = 0; index < cluster->pools.count; index++) {
        const struct pool *pool = &cluster->pools.items[index];
        if (!pool->autoscale.is_on)
            bill.cost += pool->nodes * hours_within(period, 0, NEVER) * price_of_an_hour(pool);
    }

    for (size_t index = 0; index < auditor->schedule->instances.count; index++) {
        const struct instance *instance = &auditor->schedule->instances.items[index];
        double hours = hours_within(period, instance->launched, instance->removed);
        bill.cost += hours * price_of_an_hour(auditor_pool(auditor, instance->node));
        bill.paid_hours += hours;
        bill.booting_hours +=
            hours_within(period, instance->launched, min_i64(instance->up, instance->removed));
    }
    return bill;
}

static bool states(const json_t *figures, const char *name, double amount, double whole)
{
    return fabs(figure_get(figures, name) - amount) <= TOLERANCE * whole;
}

void audit_bill(struct auditor *auditor, const json_t *figures)
{
    struct bill bill = bill_of(auditor);
    double paid = bill.paid_hours;
    double idle = paid - bill.booting_hours - bill.busy_hours;

    if (!states(figures, "cost", bill.cost, bill.cost) ||
        !states(figures, "scaling.node_hours", paid, paid))
        auditor_report_node(auditor, NO_INDEX, NEVER, AUDIT_WRONG_BILL);
    else if (!states(figures, "scaling.paid_hours.booting", bill.booting_hours, paid) ||
             !states(figures, "scaling.paid_hours.busy", bill.busy_hours, paid) ||
             !states(figures, "scaling.paid_hours.idle", idle, paid))
        auditor_report_node(auditor, NO_INDEX, NEVER, AUDIT_WRONG_PAID_HOURS);
}
