// The files that a command has read, so that each is read once however many runs use it.
// Threads may share a shelf.
#pragma once

#include <pthread.h>

#include "workloads/streams/stream_builder.h"

struct file_cache {
    bool records;              // keep traces' drafts; set it when more than one run will need them
    struct warnings *warnings; // about the files; or NULL
    pthread_mutex_t lock;
    ARRAY(struct cached_file *) files;
};

void file_cache_init(struct file_cache *file_cache, struct warnings *warnings);
void file_cache_free(struct file_cache *file_cache);

// The text is valid until the same file is read as a trace. NULL with an error.
const struct text *file_cache_text(struct file_cache *file_cache, const char *path,
                                   const struct origin *named_at, struct error *error);

// What is remembered of a file after its text is gone.
struct file_facts {
    int64_t machine_cpus; // see swf_machine_cpus
    uint64_t checksum;    // only where the shelf records
};

bool file_cache_facts(struct file_cache *file_cache, const char *path,
                      const struct origin *named_at, struct file_facts *facts, struct error *error);

// Adds the jobs of the trace that the builder's stream names.
bool file_cache_read_trace(struct file_cache *file_cache, struct stream_builder *builder,
                           struct error *error);

// Adds warnings about its files.
void file_cache_warn(struct file_cache *file_cache, const struct warnings *more);

// The path of each file, by index from 0; NULL past the last.
const char *file_cache_path(const struct file_cache *file_cache, size_t index);
