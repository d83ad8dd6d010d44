// The files that a command has read, so that each is read once however many runs use it.
// Threads may share a shelf.
#pragma once

#include <pthread.h>

#include "workloads/builder.h"

struct shelf {
    bool records; // keep traces' drafts; set it when more than one run will need them
    pthread_mutex_t lock;
    ARRAY(struct shelved *) files;
};

void shelf_init(struct shelf *shelf);
void shelf_free(struct shelf *shelf);

// The text is valid until the same file is read as a trace. NULL with an error.
const struct text *shelf_text(struct shelf *shelf, const char *path, const struct origin *named_at,
                              struct warnings *warnings, struct error *error);

// Adds the jobs of the trace that the builder's stream names.
bool shelf_read_trace(struct shelf *shelf, struct builder *builder, struct warnings *warnings,
                      struct error *error);

// The path of each file, by index from 0; NULL past the last.
const char *shelf_path(const struct shelf *shelf, size_t index);
