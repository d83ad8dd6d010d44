// Writes small files of Kubernetes, and reads what the program makes of them.
#pragma once

#include "tests/support/sandbox.h"

// A document for a Node. Each text is the inside of a map.
static inline const char *kube_node(const char *name, const char *labels, const char *allocatable,
                                    const char *spec)
{
    return text_of("---\napiVersion: v1\nkind: Node\nmetadata: {name: %s, labels: {%s}}\n"
                   "spec: {%s}\nstatus: {allocatable: {%s}}\n",
                   name, labels, spec, allocatable);
}

// One node of 64 CPUs and 8 GPUs, as nodes.yaml.
static inline void write_one_node(void)
{
    write_file("nodes.yaml", kube_node("n0", "", "cpu: 64, memory: 512Gi, nvidia.com/gpu: 8", ""));
}

// A document for a Pod, whose spec starts on its fifth line.
static inline const char *kube_pod(const char *name, const char *spec)
{
    return text_of("---\napiVersion: v1\nkind: Pod\nmetadata: {name: %s}\nspec: {%s}\n", name,
                   spec);
}

// A document for a Job whose pods sleep for ten minutes.
static inline const char *kube_job(const char *metadata, const char *spec, int gpus)
{
    return text_of("---\napiVersion: batch/v1\nkind: Job\nmetadata: {%s}\nspec: {%s, template: "
                   "{spec: {containers: [{command: [sleep, '600'], resources: {limits: "
                   "{nvidia.com/gpu: %d}}}]}}}\n",
                   metadata, spec, gpus);
}

// The cell of a CSV in the row that starts with this id. It fails the test if there is none.
static inline const char *cell_of(const char *path, const char *id, const char *column)
{
    const char *header = read_file(path);
    const char *row = strstr(header, text_of("\n%s,", id));
    require(row, "no row for %s in: %s", id, header);

    for (row++; *header != '\n'; header += strcspn(header, ",\n") + 1) {
        bool is_quoted = *row == '"';
        int length = (int)(is_quoted ? strcspn(row + 1, "\"") : strcspn(row, ",\n"));
        if (strcspn(header, ",\n") == strlen(column) &&
            strncmp(header, column, strlen(column)) == 0)
            return text_of("%.*s", length, row + is_quoted);

        row += length + 2 * is_quoted + 1;
        if (header[strcspn(header, ",\n")] == '\n')
            break;
    }
    give_up("no column %s in %s", column, path);
}

static inline double number_of(const char *path, const char *id, const char *column)
{
    return strtod(cell_of(path, id, column), NULL);
}

#define assert_cell(path, id, column, text) assert_string_equal(cell_of(path, id, column), text)
