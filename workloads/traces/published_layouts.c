#include "workloads/traces/published_layouts.h"

#include "base/io/table.h"

// clang-format off

#define HELIOS_TITLES                   \
    [FIELD_ID] = "job_id",              \
    [FIELD_USER] = "user",              \
    [FIELD_SUBMIT] = "submit_time",     \
    [COLUMN_START] = "start_time",      \
    [COLUMN_END] = "end_time",          \
    [FIELD_RUNTIME] = "duration",       \
    [FIELD_RECORDED_WAIT] = "queue",    \
    [FIELD_CPUS] = "cpu_num",           \
    [FIELD_GPUS] = "gpu_num",           \
    [FIELD_NODES] = "node_num"

// clang-format on

// The first whose marks a file has is taken.
static const struct trace_layout PUBLISHED_LAYOUTS[] = {
    // Acme's Kalos.
    {.marks = {"gpu_num", "mem_per_pod_gb"},
     .map.titles = {HELIOS_TITLES},
     .runtime_has_wait = true},
    // Acme's Seren, and Helios.
    {.marks = {"gpu_num", "submit_time"}, .map.titles = {HELIOS_TITLES}},
    // Tiresias, and Philly as Chronus has it.
    {.marks = {"num_gpu", "submit_time"},
     .map.titles = {[FIELD_ID] = "job_id",
                    [FIELD_USER] = "user",
                    [FIELD_SUBMIT] = "submit_time",
                    [FIELD_RUNTIME] = "duration",
                    [FIELD_GPUS] = "num_gpu"},
     .needs_gpus = true},
    // Helios as fleetsim has it, with submit times in microseconds.
    {.marks = {"num_chips", "duration_s"},
     .map.titles = {[FIELD_ID] = "job_id",
                    [FIELD_USER] = "user",
                    [FIELD_SUBMIT] = "submit_time",
                    [FIELD_RUNTIME] = "duration_s",
                    [FIELD_LIMIT] = "walltime_limit_s",
                    [FIELD_GPUS] = "num_chips",
                    [FIELD_NODES] = "num_nodes"},
     .map.units = {[FIELD_SUBMIT] = 1}},
    // NREL's Eagle.
    {.marks = {"wallclock_req", "processors_req"},
     .map.titles = {[FIELD_ID] = "job_id",
                    [FIELD_USER] = "user",
                    [FIELD_SUBMIT] = "submit_time",
                    [COLUMN_START] = "start_time",
                    [COLUMN_END] = "end_time",
                    [FIELD_RUNTIME] = "run_time",
                    [FIELD_LIMIT] = "wallclock_req",
                    [FIELD_CPUS] = "processors_req",
                    [FIELD_GPUS] = "gpus_req",
                    [FIELD_NODES] = "nodes_req"}},
};

const struct trace_layout *published_layout_find(const struct text *text)
{
    for (size_t index = 0; index < LENGTH(PUBLISHED_LAYOUTS); index++) {
        const struct trace_layout *layout = &PUBLISHED_LAYOUTS[index];
        struct table table;
        table_open(&table, text, NAMES(layout->marks));
        bool has_marks = table_has(&table, 0) && table_has(&table, 1);
        table_close(&table);
        if (has_marks)
            return layout;
    }
    return NULL;
}
