// The files that a command has read, so that each is read once however many runs use it.
// Threads may share a shelf.
#pragma once

#include <pthread.h>

#include "workloads/streams/stream_builder.h"

struct shelf {
    bool records;              // keep traces' drafts; set it when more than one run will need them
    struct warnings *warnings; // about the files; or NULL
    pthread_mutex_t lock;
    ARRAY(struct shelved *) files;
};

void shelf_init(struct shelf *shelf, struct warnings *warnings);
void shelf_free(struct shelf *shelf);

// The text is valid until the same file is read as a trace. NULL with an error.
const struct text *shelf_text(struct shelf *shelf, const char *path, const struct origin *named_at,
                              struct error *error);

// What is remembered of a file after its text is gone.
struct file_facts {
    int64_t machine_cpus; // see swf_machine_cpus
    uint64_t checksum;    // only where the shelf records
};

bool shelf_facts(struct shelf *shelf, const char *path, const struct origin *named_at,
                 struct file_facts *facts, struct error *error);

// Adds the jobs of the trace that the builder's stream names.
bool shelf_read_trace(struct shelf *shelf, struct builder *builder, struct error *error);

// Adds warnings about its files.
void shelf_warn(struct shelf *shelf, const struct warnings *more);

// The path of each file, by index from 0; NULL past the last.
const char *shelf_path(const struct shelf *shelf, size_t index);
