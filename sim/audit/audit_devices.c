#include "sim/audit/audit_devices.h"

#include <math.h>

bool audit_expects_slowing(const struct cluster *cluster)
{
    for (size_t pool = 0; pool < cluster->pools.count; pool++)
        if (cluster->pools.items[pool].kinds)
            return true;
    return cluster_has_sharing(cluster);
}

static double pace_on(const struct pool *pool, int32_t number, const struct device_account *device)
{
    double busy = in_wholes(device->busy);
    double slowdown = 1;
    if (pool->sharing.mode == SHARING_TIME_SLICE)
        slowdown = pool->sharing.overhead * busy;
    if (pool->sharing.mode == SHARING_MPS)
        slowdown = 1 + pool->sharing.overhead * (busy - 1);
    if (slowdown < 1 || (device->jobs == 1 && busy <= 1))
        slowdown = 1;
    return (pool->kinds ? pool_kind(pool, number)->speed : 1) / slowdown;
}

void audit_work(struct books *books, const struct heap *running, int64_t span)
{
    for (size_t index = 0; books->work && index < running->entries.count; index++) {
        uint32_t attempt = running->entries.items[index].item;
        double pace = 1;
        for (const struct attempt_node *attempt_node = NULL;
             (attempt_node = books_next_attempt_node(books, attempt, attempt_node));) {
            for (size_t share = 0; share < attempt_node->share_count; share++) {
                int32_t device =
                    books->schedule->history.shares.items[attempt_node->first_share + share].device;
                pace = fmin(pace,
                            pace_on(cluster_pool_of(books->config->cluster, attempt_node->node),
                                    device, &books->accounts[attempt_node->node].devices[device]));
            }
        }
        books->work[attempt] += pace * (double)span;
    }
}

void audit_work_done(struct books *books, size_t attempt, int64_t time)
{
    const struct attempt *facts = books_attempt(books, attempt);
    enum job_state state = facts->interruption ? JOB_PENDING : books->schedule->states[facts->job];
    if (!books->work || state == JOB_FAILED)
        return;
    double slack = 1 + (double)facts->length * 1e-9; // an end is rounded to the microsecond
    if (books->work[attempt] > (double)facts->length + slack)
        books_note(books, facts->job, time, "ran on after its work was done");
    if (state == JOB_COMPLETED && books->work[attempt] < (double)facts->length - slack)
        books_note(books, facts->job, time, "completed sooner than its devices allow");
}

bool audit_overflows(const struct books *books, size_t attempt)
{
    for (const struct attempt_node *attempt_node = NULL;
         (attempt_node = books_next_attempt_node(books, attempt, attempt_node));) {
        for (size_t share = 0; share < attempt_node->share_count; share++) {
            int32_t device =
                books->schedule->history.shares.items[attempt_node->first_share + share].device;
            int64_t size = pool_device_memory(
                cluster_pool_of(books->config->cluster, attempt_node->node), device);
            if (size && books->accounts[attempt_node->node].devices[device].memory > size)
                return true;
        }
    }
    return false;
}
