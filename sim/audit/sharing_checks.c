#include "sim/audit/sharing_checks.h"

#include <math.h>
#include <strings.h>

#include "sim/audit/nodes.h"
#include "sim/audit/peer_waits.h"
#include "sim/audit/place_checks.h"
#include "sim/audit/reference.h"
#include "workloads/model/request_source.h"

// Work is summed in doubles, so it may be off by this part of an attempt's length.
#define WORK_TOLERANCE 1e-9

// How many times as long each job on the device takes.
static double slowdown_on(const struct sharing *sharing, const struct audit_device *device)
{
    double busy = in_wholes(device->busy);
    if (device->job_count == 1 && busy <= 1)
        return 1;

    if (sharing->mode == SHARING_TIME_SLICE)
        return fmax(1, sharing->overhead * busy);
    if (sharing->mode == SHARING_MPS)
        return fmax(1, 1 + sharing->overhead * (busy - 1));
    return 1;
}

static double device_speed(const struct auditor *auditor, size_t node, int32_t device)
{
    const struct pool *pool = auditor_pool(auditor, node);
    const struct device_kind *kind = pool_kind(pool, device);
    double speed_alone = kind ? kind->speed : 1;
    return speed_alone /
           slowdown_on(&pool->sharing, &auditor_node(auditor, node)->room.devices[device]);
}

// The job's own speed for the device's model, or else the pool's. `device` is -1 for none.
static double stated_speed(const struct pool *pool, int32_t device, const struct resource *by_model)
{
    const char *model = NULL;
    if (device >= 0) {
        const struct device_kind *kind = pool_kind(pool, device);
        model = kind && kind->part >= 1 && kind->name ? kind->name : pool->gpu_model;
    }

    for (const struct resource *own = by_model; model && own && own->name; own++)
        if (strcasecmp(own->name, model) == 0)
            return in_wholes(own->amount);
    return pool->speed != 0 ? (double)pool->speed / MILLION : 1;
}

// The speed of the attempt's slowest node, against that at which its run time was recorded.
static double hardware_speed(const struct auditor *auditor, const struct attempt *attempt)
{
    const struct request_source *source = request_source(auditor_request(auditor, attempt->job));
    double slowest = INFINITY;
    for (size_t index = 0; index < attempt->attempt_node_count; index++) {
        const struct attempt_node *alloc = auditor_node_alloc(auditor, attempt, index);
        const struct pool *pool = auditor_pool(auditor, alloc->node);
        if (alloc->device_count == 0)
            slowest = fmin(slowest, stated_speed(pool, -1, NULL));

        for (size_t held = 0; held < alloc->device_count; held++) {
            int32_t device = auditor_device_alloc(auditor, alloc, held).device;
            slowest = fmin(slowest, stated_speed(pool, device, source->speeds));
        }
    }

    if (source->recorded_speed != 0)
        return slowest * MILLION / (double)source->recorded_speed;
    return slowest;
}

// A job has the speed of its slowest device, and may be slower still across racks.
static double attempt_speed(const struct auditor *auditor, const struct attempt *attempt)
{
    double speed = 1;
    for (size_t index = 0; index < attempt->attempt_node_count; index++) {
        const struct attempt_node *alloc = auditor_node_alloc(auditor, attempt, index);
        for (size_t held = 0; held < alloc->device_count; held++) {
            int32_t device = auditor_device_alloc(auditor, alloc, held).device;
            speed = fmin(speed, device_speed(auditor, alloc->node, device));
        }
    }

    int64_t across_racks = request_source(auditor_request(auditor, attempt->job))->across_racks;
    if (across_racks != 0 && audit_rack_count(auditor, attempt) > 1)
        speed /= (double)across_racks / MILLION;
    return speed * hardware_speed(auditor, attempt);
}

static void credit_attempt(struct auditor *auditor, size_t number, int64_t now)
{
    const struct attempt *attempt = auditor_attempt(auditor, number);
    struct audit_work *work = &auditor->work[number];
    struct window span = {.from = max_i64(work->credited_until, attempt->start), .to = now};
    int64_t duration =
        span.to - span.from - audit_peer_wait_within(auditor->peer_waits, attempt->job, span);
    if (duration > 0)
        work->done += attempt_speed(auditor, attempt) * (double)duration;
    work->credited_until = now;
}

void audit_credit_work(struct auditor *auditor, const struct attempt *changing, int64_t now)
{
    if (!auditor->jobs_can_slow)
        return;

    for (size_t index = 0; index < changing->attempt_node_count; index++) {
        const struct attempt_node *alloc = auditor_node_alloc(auditor, changing, index);
        const struct audit_node *node = auditor_node(auditor, alloc->node);
        for (size_t place = 0; alloc->device_count > 0 && place < node->holdings.count; place++)
            credit_attempt(auditor, node->holdings.items[place].attempt, now);
    }
}

void audit_work_done(struct auditor *auditor, size_t attempt_number, int64_t time)
{
    if (!auditor->jobs_can_slow)
        return;

    const struct attempt *attempt = auditor_attempt(auditor, attempt_number);
    enum job_state state_after = auditor->schedule->states[attempt->job];
    if (auditor_did_all_work(auditor, attempt->job))
        state_after = JOB_COMPLETED;
    if (attempt->interruption)
        state_after = JOB_PENDING;
    if (state_after == JOB_FAILED)
        return;

    credit_attempt(auditor, attempt_number, time);

    // The work of an extra microsecond allows for the rounding of the attempt's end.
    double length = (double)attempt->length;
    double tolerance = fmax(1, hardware_speed(auditor, attempt)) + length * WORK_TOLERANCE;
    double done = auditor->work[attempt_number].done;
    if (done > length + tolerance)
        auditor_report(auditor, attempt->job, time, AUDIT_RAN_TOO_LONG);
    if (state_after == JOB_COMPLETED && done < length - tolerance)
        auditor_report(auditor, attempt->job, time, AUDIT_COMPLETED_TOO_SOON);
}

static bool device_overflows(const struct auditor *auditor, size_t node, int32_t device)
{
    int64_t memory = reference_device_memory(auditor_pool(auditor, node), device);
    return memory > 0 && auditor_node(auditor, node)->room.devices[device].used_memory > memory;
}

bool audit_gpu_memory_overflows(const struct auditor *auditor, size_t attempt_number)
{
    const struct attempt *attempt = auditor_attempt(auditor, attempt_number);
    for (size_t index = 0; index < attempt->attempt_node_count; index++) {
        const struct attempt_node *alloc = auditor_node_alloc(auditor, attempt, index);
        for (size_t held = 0; held < alloc->device_count; held++) {
            int32_t device = auditor_device_alloc(auditor, alloc, held).device;
            if (device_overflows(auditor, alloc->node, device))
                return true;
        }
    }
    return false;
}
