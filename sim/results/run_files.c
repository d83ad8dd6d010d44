#include "sim/results/run_files.h"

#include <math.h>
#include <string.h>

#include "base/io/csv_write.h"
#include "base/util/format.h"
#include "base/util/memory.h"
#include "sim/engine/idle_blame.h"
#include "sim/results/jobs_file.h"
#include "sim/results/kept_alive.h"
#include "sim/results/node_series.h"
#include "sim/results/user_series.h"
#include "workloads/traces/workload_write.h"

// What the files are written from.
struct run_source {
    const struct replication *run;
    struct job_ids ids;
};

static void put_count(FILE *file, int64_t count, char after)
{
    csv_put_plain(file, exact_count(count).text, after);
}

static void put_amount(FILE *file, int64_t amount, char after)
{
    csv_put_plain(file, exact_amount(amount).text, after);
}

// On a node without stated memory, many tasks may book more bytes than 64 bits hold. So sums of
// memory are doubles, which are exact up to this many bytes.
#define MAX_EXACT_BYTES 0x1p53

static void put_mebibytes(FILE *file, double bytes, char after)
{
    if (bytes < MAX_EXACT_BYTES)
        csv_put_plain(file, exact_mebibytes((int64_t)bytes).text, after);
    else
        csv_put_plain(file, phrase_of("%.0f", bytes / MIB).text, after);
}

static void write_jobs(const struct run_source *source, FILE *file)
{
    jobs_file_write(source->run, &source->ids, file);
}

// All that one attempt has on one node, which makes a row of allocations.csv.
struct allocation_row {
    int64_t tasks;
    int64_t cpus;
    double memory;
    ARRAY(struct device_alloc) devices; // in rising order, with each device at most once
};

static void row_clear(struct allocation_row *row)
{
    row->tasks = 0;
    row->cpus = 0;
    row->memory = 0;
    row->devices.count = 0;
}

static void row_add_device(struct allocation_row *row, struct device_alloc added)
{
    size_t place = row->devices.count;
    while (place > 0 && row->devices.items[place - 1].device > added.device)
        place--;
    if (place > 0 && row->devices.items[place - 1].device == added.device) {
        row->devices.items[place - 1].amount += added.amount;
        return;
    }

    size_t later_count = row->devices.count - place;
    array_push(&row->devices, added);
    memmove(&row->devices.items[place + 1], &row->devices.items[place], later_count * sizeof added);
    row->devices.items[place] = added;
}

static void row_add(struct allocation_row *row, const struct replication *run,
                    const struct request *request, const struct attempt_node *entry)
{
    const struct pool *pool = cluster_pool_of(run->config.cluster, entry->node);
    struct node_need need = request_need(request_part(request, entry->part), pool, entry->tasks);
    row->tasks += entry->tasks;
    row->cpus += need.cpus;
    row->memory += (double)need.memory;

    for (size_t index = 0; index < entry->device_count; index++)
        row_add_device(row, run->schedule.history.devices.items[entry->first_device_alloc + index]);
}

// Fills in the row for entry number `index` of the history. Only a job of bundles can have several
// entries on one node. The first of those gets the row, and for the others this returns false.
static bool row_collect(struct allocation_row *row, const struct replication *run, size_t index)
{
    const struct history *history = &run->schedule.history;
    const struct attempt_node *entries = history->attempt_nodes.items;
    const struct attempt *attempt = &history->attempts.items[entries[index].attempt];
    const struct job *job = &run->workload.jobs.items[attempt->job];
    const struct request *request = workload_request(&run->workload, job->request);

    row_clear(row);
    if (!request_is_bundled(request)) {
        row_add(row, run, request, &entries[index]);
        return true;
    }

    size_t end = attempt->first_attempt_node + attempt->attempt_node_count;
    for (size_t other = attempt->first_attempt_node; other < end; other++) {
        if (entries[other].node != entries[index].node)
            continue;
        if (other < index)
            return false;
        row_add(row, run, request, &entries[other]);
    }
    return true;
}

// Writes "0:1 1:0.25", and ends the line.
static void write_devices(const struct allocation_row *row, FILE *file)
{
    for (size_t index = 0; index < row->devices.count; index++) {
        bool is_last = index + 1 == row->devices.count;
        put_count(file, row->devices.items[index].device, ':');
        put_amount(file, row->devices.items[index].amount, is_last ? '\n' : ' ');
    }
    if (row->devices.count == 0)
        fputc('\n', file);
}

static void write_allocations(const struct run_source *source, FILE *file)
{
    const struct replication *run = source->run;
    const struct history *history = &run->schedule.history;
    fputs("job,node,start,end,tasks,cpus,memory_mib,devices\n", file);

    struct allocation_row row = {0};
    for (size_t index = 0; index < history->attempt_nodes.count; index++) {
        if (!row_collect(&row, run, index))
            continue;

        const struct attempt_node *entry = &history->attempt_nodes.items[index];
        const struct attempt *attempt = &history->attempts.items[entry->attempt];
        csv_put_text(file, job_id(&source->ids, attempt->job), ',');
        csv_put_text(file, run->config.cluster->nodes.items[entry->node].name, ',');
        write_time(attempt->start, file, ',');
        write_time(attempt->end, file, ',');
        put_count(file, row.tasks, ',');
        put_amount(file, row.cpus, ',');
        put_mebibytes(file, row.memory, ',');
        write_devices(&row, file);
    }
    array_free(&row.devices);
}

// Writes three more cells of a row.
static void put_capacity(FILE *file, struct capacity capacity)
{
    fprintf(file, ",%s,", exact_amount(capacity.cpus).text);
    put_mebibytes(file, fmax(capacity.memory, 0), ',');
    fputs(exact_amount(capacity.gpus).text, file);
}

static void write_timeline(const struct run_source *source, FILE *file)
{
    const struct history *history = &source->run->schedule.history;
    fputs("time,waiting,running,cpus,memory_mib,gpus,gpus_booked,gpus_busy,idle_cause,idle_gpus",
          file);

    struct capacity_series *capacities = NULL;
    if (cluster_scales(source->run->config.cluster)) {
        capacities = capacity_series_create(source->run);
        fputs(",capacity_cpus,capacity_memory_mib,capacity_gpus", file);
    }
    fputc('\n', file);

    size_t next_blame = 0;
    for (size_t index = 0; index < history->moments.count; index++) {
        const struct moment *moment = &history->moments.items[index];
        write_time(moment->time, file, ',');
        put_count(file, moment->waiting, ',');
        put_count(file, moment->running, ',');
        put_amount(file, moment->cpus, ',');
        // Memory is a running sum of doubles, which rounding can leave just below 0.
        put_mebibytes(file, fmax(moment->memory, 0), ',');
        put_amount(file, llround(moment->allocated), ',');
        put_amount(file, llround(moment->booked), ',');
        put_amount(file, llround(moment->busy), ',');
        csv_put_plain(file, CAUSE_NAMES[moment->idle_cause], ',');
        idle_blame_write(history, &next_blame, moment->time, file);
        if (capacities)
            put_capacity(file, capacity_series_at(capacities, moment->time));
        fputc('\n', file);
    }
    capacity_series_destroy(capacities);
}

static void write_nodes(const struct run_source *source, FILE *file)
{
    const struct cluster *cluster = source->run->config.cluster;
    bool scales = cluster_scales(cluster);
    fputs("node,pool,cpus,memory_mib,gpus,gpu_model,devices,bookable", file);
    fputs(scales ? ",scales\n" : "\n", file);

    for (size_t node = 0; node < cluster->nodes.count; node++) {
        const struct pool *pool = cluster_pool_of(cluster, node);
        csv_put_text(file, cluster->nodes.items[node].name, ',');
        csv_put_text(file, pool->name, ',');
        put_amount(file, pool->cpus, ',');
        if (pool->memory == MEMORY_UNLIMITED)
            csv_put_plain(file, "", ',');
        else
            put_mebibytes(file, (double)pool->memory, ',');
        put_count(file, pool->gpus, ',');
        csv_put_text(file, pool->gpu_model ? pool->gpu_model : "", ',');
        put_count(file, pool_devices(pool), ',');
        put_amount(file, pool_bookable(pool), scales ? ',' : '\n');
        if (scales)
            put_count(file, pool->autoscale.is_on, '\n');
    }
}

static void write_users(const struct run_source *source, FILE *file)
{
    user_series_write(source->run, file);
}

static void write_instances(const struct run_source *source, FILE *file)
{
    node_series_write_instances(source->run, file);
}

static void write_scaling(const struct run_source *source, FILE *file)
{
    node_series_write_pools(source->run, file);
}

static void write_nearly_empty(const struct run_source *source, FILE *file)
{
    kept_alive_write(source->run, &source->ids, file);
}

static void write_outages(const struct run_source *source, FILE *file)
{
    const struct replication *run = source->run;
    const struct history *history = &run->schedule.history;
    fputs("time,node,state\n", file);

    for (size_t index = 0; index < history->downtimes.count; index++) {
        const struct downtime *change = &history->downtimes.items[index];
        write_time(change->time, file, ',');
        csv_put_text(file, run->config.cluster->nodes.items[change->node].name, ',');
        csv_put_plain(file, change->is_down ? "down" : "up", '\n');
    }
}

// What lies before time 0 is left out.
static void write_period(struct window period, FILE *file, char after)
{
    write_time(max_i64(period.from, 0), file, ',');
    write_time(period.to, file, after);
}

static void write_drains(const struct run_source *source, FILE *file)
{
    const struct cluster *cluster = source->run->config.cluster;
    fputs("node,from,to\n", file);

    for (size_t index = 0; index < cluster->node_event_count; index++) {
        const struct node_event *event = &cluster->node_events[index];
        if (event->state != NODE_DRAINING || event->to <= max_i64(event->from, 0))
            continue;

        csv_put_text(file, event->node, ',');
        write_period((struct window){.from = event->from, .to = event->to}, file, '\n');
    }
}

// Writes a row for each node of the reservation. `every` is NEVER if the window does not recur.
static void write_window(const struct cluster *cluster, const struct reservation *reservation,
                         struct window window, int64_t every, FILE *file)
{
    uint8_t *is_reserved = memory_zeroed(cluster->nodes.count, sizeof *is_reserved);
    cluster_mark_reserved(cluster, reservation, is_reserved);
    for (size_t node = 0; node < cluster->nodes.count; node++) {
        if (!is_reserved[node])
            continue;

        csv_put_text(file, reservation->name, ',');
        csv_put_text(file, cluster->nodes.items[node].name, ',');
        write_period(window, file, ',');
        write_time(every, file, '\n');
    }
    free(is_reserved);
}

static void write_reservations(const struct run_source *source, FILE *file)
{
    const struct cluster *cluster = source->run->config.cluster;
    fputs("reservation,node,from,to,every\n", file);

    for (size_t index = 0; index < cluster->reservation_count; index++) {
        const struct reservation *reservation = &cluster->reservations[index];
        struct window window = reservation_window(reservation, 0);

        // A window that is cut short by time 0 is not like those after it.
        if (window.from < 0) {
            write_window(cluster, reservation, window, NEVER, file);
            if (reservation->every == 0)
                continue;
            window = reservation_window(reservation, window.to);
        }

        int64_t every = reservation->every > 0 ? reservation->every : NEVER;
        if (window.from != NEVER)
            write_window(cluster, reservation, window, every, file);
    }
}

static bool has_node_events(const struct cluster *cluster)
{
    return cluster->node_event_count > 0;
}

static bool nodes_can_fail(const struct cluster *cluster)
{
    return cluster_has_failures(cluster) || has_node_events(cluster);
}

static bool has_reservations(const struct cluster *cluster)
{
    return cluster->reservation_count > 0;
}

static const struct run_file {
    const char *name;
    void (*write)(const struct run_source *source, FILE *file);
    bool (*is_wanted)(const struct cluster *cluster); // NULL if it is always written
} RUN_FILES[] = {
    {"jobs.csv", .write = write_jobs},
    {"allocations.csv", .write = write_allocations},
    {"timeline.csv", .write = write_timeline},
    {"nodes.csv", .write = write_nodes},
    {"users.csv", .write = write_users},
    {"outages.csv", .write = write_outages, .is_wanted = nodes_can_fail},
    {"drains.csv", .write = write_drains, .is_wanted = has_node_events},
    {"reservations.csv", .write = write_reservations, .is_wanted = has_reservations},
    {"instances.csv", .write = write_instances, .is_wanted = cluster_scales},
    {"scaling.csv", .write = write_scaling, .is_wanted = cluster_scales},
    {"nearly_empty.csv", .write = write_nearly_empty, .is_wanted = cluster_scales},
};

static bool write_all(const struct run_source *source, struct folder *folder, struct error *error)
{
    const struct cluster *cluster = source->run->config.cluster;
    for (size_t index = 0; index < LENGTH(RUN_FILES); index++) {
        const struct run_file *kind = &RUN_FILES[index];
        if (kind->is_wanted && !kind->is_wanted(cluster))
            continue;

        FILE *file = folder_add(folder, kind->name, error);
        if (!file)
            return false;
        kind->write(source, file);
    }
    return true;
}

bool run_files_write(const struct replication *run, struct folder *folder,
                     struct warnings *warnings, struct error *error)
{
    struct run_source source = {.run = run};
    job_ids_init(&source.ids, &run->workload, warnings);
    bool is_written = write_all(&source, folder, error);
    job_ids_free(&source.ids);
    return is_written;
}
