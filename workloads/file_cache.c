#include "workloads/file_cache.h"

#include "base/util/memory.h"
#include "workloads/traces/trace.h"

// One way of reading a trace, and what it gave.
struct reading {
    uint32_t format;
    uint64_t columns; // their digest
    struct notation notation;
    struct parsed_trace parsed_trace;
};

struct cached_file {
    char *path;
    struct text text; // dropped once read as a trace, for it is larger than its jobs
    bool has_facts;
    struct file_facts facts;
    ARRAY(struct reading *) readings;
};

void file_cache_init(struct file_cache *file_cache, struct warnings *warnings)
{
    *file_cache = (struct file_cache){.warnings = warnings, .lock = PTHREAD_MUTEX_INITIALIZER};
}

static void reading_destroy(struct reading *reading)
{
    parsed_trace_free(&reading->parsed_trace);
    free(reading);
}

void file_cache_free(struct file_cache *file_cache)
{
    while (file_cache->files.count > 0) {
        struct cached_file *file = array_pop(&file_cache->files);
        while (file->readings.count > 0)
            reading_destroy(array_pop(&file->readings));
        array_free(&file->readings);
        text_free(&file->text);
        free(file->path);
        free(file);
    }
    array_free(&file_cache->files);
}

void file_cache_warn(struct file_cache *file_cache, const struct warnings *more)
{
    pthread_mutex_lock(&file_cache->lock);
    warnings_add(file_cache->warnings, more);
    pthread_mutex_unlock(&file_cache->lock);
}

const char *file_cache_path(const struct file_cache *file_cache, size_t index)
{
    return index < file_cache->files.count ? file_cache->files.items[index]->path : NULL;
}

static struct cached_file *find_file(struct file_cache *file_cache, const char *path)
{
    for (size_t index = 0; index < file_cache->files.count; index++)
        if (strcmp(file_cache->files.items[index]->path, path) == 0)
            return file_cache->files.items[index];
    struct cached_file *file = memory_zeroed(1, sizeof *file);
    file->path = memory_text(path);
    array_push(&file_cache->files, file);
    return file;
}

static bool load(const struct file_cache *file_cache, struct cached_file *file,
                 const struct origin *named_at, struct error *error)
{
    if (file->text.bytes)
        return true;
    if (!text_load(&file->text, file->path, named_at, file_cache->warnings, error))
        return false;
    file->has_facts = true;
    file->facts = (struct file_facts){swf_machine_cpus(&file->text),
                                      file_cache->records ? text_checksum(&file->text) : 0};
    return true;
}

bool file_cache_facts(struct file_cache *file_cache, const char *path,
                      const struct origin *named_at, struct file_facts *facts, struct error *error)
{
    pthread_mutex_lock(&file_cache->lock);
    struct cached_file *file = find_file(file_cache, path);
    bool known = file->has_facts || load(file_cache, file, named_at, error);
    *facts = file->facts;
    pthread_mutex_unlock(&file_cache->lock);
    return known;
}

const struct text *file_cache_text(struct file_cache *file_cache, const char *path,
                                   const struct origin *named_at, struct error *error)
{
    pthread_mutex_lock(&file_cache->lock);
    struct cached_file *file = find_file(file_cache, path);
    bool loaded = load(file_cache, file, named_at, error);
    pthread_mutex_unlock(&file_cache->lock);
    return loaded ? &file->text : NULL;
}

static const struct parsed_trace *find_parsed_trace(const struct cached_file *file,
                                                    const struct stream *stream)
{
    for (size_t index = 0; index < file->readings.count; index++) {
        const struct reading *reading = file->readings.items[index];
        if (reading->format == stream->format &&
            reading->columns == (stream->columns ? stream->columns->digest : 0) &&
            notation_equals(reading->notation, stream->notation))
            return &reading->parsed_trace;
    }
    return NULL;
}

static bool read_afresh(const struct file_cache *file_cache, struct cached_file *file,
                        struct stream_builder *builder, struct error *error)
{
    const struct stream *stream = builder->stream;
    if (!load(file_cache, file, &stream->trace_origin, error))
        return false;
    struct reading *reading = memory_zeroed(1, sizeof *reading);
    *reading = (struct reading){.format = stream->format,
                                .columns = stream->columns ? stream->columns->digest : 0,
                                .notation = stream->notation};
    bool records = file_cache->records || builder->keeps_traces;
    builder->parsed_trace = records ? &reading->parsed_trace : NULL;
    bool read = trace_read(&file->text, builder, file_cache->warnings, error);
    builder->parsed_trace = NULL;
    reading->parsed_trace.notes = builder->notes;
    text_free(&file->text);
    if (read && records)
        array_push(&file->readings, reading);
    else
        reading_destroy(reading);
    return read;
}

static bool replay(const struct parsed_trace *parsed_trace, struct stream_builder *builder,
                   struct error *error)
{
    struct job_spec spec = {.origin.source = builder->stream->trace};
    stream_builder_expect(builder, parsed_trace->count);
    builder->notes = parsed_trace->notes;
    for (size_t cursor = 0; cursor < parsed_trace->words.count;) {
        parsed_trace_next(parsed_trace, &cursor, &spec);
        if (!stream_builder_add(builder, &spec, error))
            return false;
    }
    return true;
}

bool file_cache_read_trace(struct file_cache *file_cache, struct stream_builder *builder,
                           struct error *error)
{
    pthread_mutex_lock(&file_cache->lock);
    struct cached_file *file = find_file(file_cache, builder->stream->trace);
    const struct parsed_trace *parsed_trace = find_parsed_trace(file, builder->stream);
    bool read = !parsed_trace && read_afresh(file_cache, file, builder, error);
    pthread_mutex_unlock(&file_cache->lock);
    return parsed_trace ? replay(parsed_trace, builder, error) : read;
}
