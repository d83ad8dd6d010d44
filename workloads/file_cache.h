// The files that a command has read, so that each is read once, however many runs use it. That
// saves time, and lets a file be a pipe. Threads may share a cache.
#pragma once

#include <pthread.h>

#include "workloads/streams/stream_builder.h"

struct file_cache {
    bool records;              // keep parsed traces; set it when more than one run will need them
    struct warnings *warnings; // about the files; or NULL
    pthread_mutex_t lock;      // guards `files` and `warnings`
    ARRAY(struct cached_file *) files;
};

void file_cache_init(struct file_cache *cache, struct warnings *warnings);
void file_cache_free(struct file_cache *cache);

// The text of a file that is not a trace; NULL with an error. The cache owns it, and it is valid
// until the same file is read as a trace. `named_at` is as for text_load.
const struct text *file_cache_text(struct file_cache *cache, const char *path,
                                   const struct origin *named_at, struct error *error);

// As file_cache_text, but only good for telling what kind of file this is. The text is not decoded
// yet, because it may be a trace whose `encoding` is still to be set.
const struct text *file_cache_peek(struct file_cache *cache, const char *path, struct error *error);

// Makes `path` stand for the files at `parts`, joined in that order. Messages about it name those.
// The separator is as for text_join, and is kept.
void file_cache_join(struct file_cache *cache, const char *path, const char *const *parts,
                     size_t count, const char *separator);

// What is remembered of a file after its text is gone. None of it depends on a stream's keys.
struct file_facts {
    int64_t machine_cpus;   // see swf_machine_cpus
    unsigned kube_contents; // see kube_text_contents
    uint64_t checksum;      // 0 unless the cache keeps parsed traces
};

bool file_cache_facts(struct file_cache *cache, const char *path, const struct origin *named_at,
                      struct file_facts *facts, struct error *error);

// Adds to the builder the jobs of the trace that its stream names.
bool file_cache_read_trace(struct file_cache *cache, struct stream_builder *builder,
                           struct error *error);

// Adds warnings about its files.
void file_cache_warn(struct file_cache *cache, const struct warnings *more);

// The path of each file, by index from 0; NULL past the last. The cache owns it.
const char *file_cache_path(const struct file_cache *cache, size_t index);
