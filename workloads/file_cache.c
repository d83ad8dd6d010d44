#include "workloads/file_cache.h"

#include "base/io/text_join.h"
#include "base/util/memory.h"
#include "base/util/numbers.h"
#include "workloads/kubernetes/contents.h"
#include "workloads/traces/trace.h"

// The keys of a stream that decide how its trace is parsed.
struct parse_options {
    uint32_t format;
    uint64_t columns_digest;  // 0 without a `columns` map
    uint64_t encoding_digest; // 0 without an `encoding`
    struct notation notation;
    int64_t from;          // if it is a date, and else 0; only a snapshot depends on it
    bool supplies_runtime; // see `depends_on_stream_runtime`
};

struct cached_trace {
    struct parse_options options;
    struct parsed_trace parsed;
};

struct cached_file {
    char *path;
    struct text text; // dropped once it is read as a trace, for it is larger than its jobs
    bool has_facts;
    struct file_facts facts;
    ARRAY(struct cached_trace *) traces; // one for each way in which it was parsed

    ARRAY(struct text_part) parts; // none, unless the path stands for several files
    const char *separator;         // that is put between them
    struct arena part_paths;
};

void file_cache_init(struct file_cache *cache, struct warnings *warnings)
{
    *cache = (struct file_cache){.warnings = warnings, .lock = PTHREAD_MUTEX_INITIALIZER};
}

static void cached_trace_destroy(struct cached_trace *trace)
{
    parsed_trace_free(&trace->parsed);
    free(trace);
}

static void cached_file_destroy(struct cached_file *file)
{
    for (size_t index = 0; index < file->traces.count; index++)
        cached_trace_destroy(file->traces.items[index]);
    array_free(&file->traces);
    array_free(&file->parts);
    arena_free(&file->part_paths);
    text_free(&file->text);
    free(file->path);
    free(file);
}

void file_cache_free(struct file_cache *cache)
{
    while (cache->files.count > 0)
        cached_file_destroy(array_pop(&cache->files));
    array_free(&cache->files);
}

void file_cache_warn(struct file_cache *cache, const struct warnings *more)
{
    pthread_mutex_lock(&cache->lock);
    warnings_add(cache->warnings, more);
    pthread_mutex_unlock(&cache->lock);
}

const char *file_cache_path(const struct file_cache *cache, size_t index)
{
    if (index >= cache->files.count)
        return NULL;
    return cache->files.items[index]->path;
}

static struct cached_file *find_or_add_file(struct file_cache *cache, const char *path)
{
    for (size_t index = 0; index < cache->files.count; index++)
        if (strcmp(cache->files.items[index]->path, path) == 0)
            return cache->files.items[index];

    struct cached_file *file = memory_zeroed(1, sizeof *file);
    file->path = memory_text(path);
    array_push(&cache->files, file);
    return file;
}

void file_cache_join(struct file_cache *cache, const char *path, const char *const *parts,
                     size_t count, const char *separator)
{
    pthread_mutex_lock(&cache->lock);
    struct cached_file *file = find_or_add_file(cache, path);
    for (size_t index = file->parts.count; index < count; index++) {
        struct text_part part = {.path = arena_text(&file->part_paths, parts[index])};
        array_push(&file->parts, part);

        // The joined text will have it, and it may be long.
        text_free(&find_or_add_file(cache, parts[index])->text);
    }
    file->separator = separator;
    pthread_mutex_unlock(&cache->lock);
}

static void locate_in_parts(const struct cached_file *file, struct error *message)
{
    if (file->parts.count > 0)
        text_join_locate(message, file->path, file->parts.items, file->parts.count);
}

static void pass_on_warnings(const struct file_cache *cache, const struct cached_file *file,
                             const struct warnings *warnings)
{
    for (size_t index = 0; index < intern_count(&warnings->texts); index++) {
        struct error message;
        error_write(&message, false, "%s", (const char *)intern_at(&warnings->texts, index));
        locate_in_parts(file, &message);
        warn(cache->warnings, "%s", message.text);
    }
}

// Reads the file's text, without decoding it, unless the cache has it already.
static bool read_text(const struct file_cache *cache, struct cached_file *file,
                      const struct origin *named_at, bool allows_zeros, struct error *error)
{
    if (file->text.bytes)
        return true;

    bool is_read = file->parts.count > 0
                       ? text_join(&file->text, file->path, file->parts.items, file->parts.count,
                                   file->separator, error)
                       : text_read(&file->text, file->path, named_at, allows_zeros, error);
    if (!is_read)
        return false;

    file->has_facts = true;
    if (!text_has_zeros(&file->text)) {
        file->facts.machine_cpus = swf_machine_cpus(&file->text);
        file->facts.kube_contents = kube_text_contents(&file->text);
    }
    if (cache->records)
        file->facts.checksum = text_checksum(&file->text);
    return true;
}

bool file_cache_facts(struct file_cache *cache, const char *path, const struct origin *named_at,
                      struct file_facts *facts, struct error *error)
{
    pthread_mutex_lock(&cache->lock);
    struct cached_file *file = find_or_add_file(cache, path);

    // Whether zero bytes are right depends on the stream's `encoding`, so that is checked later.
    bool is_known = true;
    if (!file->has_facts)
        is_known = read_text(cache, file, named_at, true, error);
    *facts = file->facts;

    pthread_mutex_unlock(&cache->lock);
    return is_known;
}

const struct text *file_cache_peek(struct file_cache *cache, const char *path, struct error *error)
{
    pthread_mutex_lock(&cache->lock);
    struct cached_file *file = find_or_add_file(cache, path);
    bool is_read = read_text(cache, file, NULL, false, error);
    pthread_mutex_unlock(&cache->lock);
    return is_read ? &file->text : NULL;
}

const struct text *file_cache_text(struct file_cache *cache, const char *path,
                                   const struct origin *named_at, struct error *error)
{
    pthread_mutex_lock(&cache->lock);
    struct cached_file *file = find_or_add_file(cache, path);
    bool is_read = read_text(cache, file, named_at, false, error);
    if (is_read)
        is_read = text_decode(&file->text, NULL, error);
    pthread_mutex_unlock(&cache->lock);
    return is_read ? &file->text : NULL;
}

static struct parse_options parse_options_of(const struct stream_builder *builder)
{
    const struct stream *stream = builder->stream;
    struct parse_options options = {.format = stream->format, .notation = stream->notation};
    options.supplies_runtime = stream_builder_supplies(builder, FIELD_RUNTIME);
    if (stream->from.is_date)
        options.from = stream->from.time;
    if (stream->columns)
        options.columns_digest = stream->columns->digest;
    if (stream->encoding)
        options.encoding_digest = mix64_text(0, stream->encoding);
    return options;
}

static bool parse_options_equal(const struct parse_options *a, const struct parse_options *b)
{
    return a->format == b->format && a->columns_digest == b->columns_digest &&
           a->encoding_digest == b->encoding_digest && notation_equals(a->notation, b->notation);
}

// NULL if the file was not yet parsed in the way that this stream asks for.
static const struct parsed_trace *find_parsed_trace(const struct cached_file *file,
                                                    const struct stream_builder *builder)
{
    struct parse_options options = parse_options_of(builder);
    for (size_t index = 0; index < file->traces.count; index++) {
        const struct cached_trace *trace = file->traces.items[index];
        bool has_other_moment =
            trace->parsed.notes.is_snapshot && trace->options.from != options.from;
        bool has_other_runtimes = trace->parsed.notes.depends_on_stream_runtime &&
                                  trace->options.supplies_runtime != options.supplies_runtime;
        if (parse_options_equal(&trace->options, &options) && !has_other_moment &&
            !has_other_runtimes)
            return &trace->parsed;
    }
    return NULL;
}

static bool load_trace_text(const struct file_cache *cache, struct cached_file *file,
                            const struct stream *stream, struct error *error)
{
    bool allows_zeros = stream->encoding != NULL;
    if (!read_text(cache, file, &stream->trace_origin, allows_zeros, error))
        return false;
    if (text_decode(&file->text, stream->encoding, error))
        return true;

    if (stream->encoding)
        error_append(error, ", or correct the `encoding` beside `trace`");
    else if (!text_has_zeros(&file->text))
        error_append(error,
                     ", or put its `encoding` beside `trace`, as in "
                     "--set workload.%s.encoding=windows-1252",
                     stream->name);
    return false;
}

// Adds the trace's jobs from its text, and keeps the parsed trace if a later run may need it.
static bool parse_trace(const struct file_cache *cache, struct cached_file *file,
                        struct stream_builder *builder, struct error *error)
{
    if (!load_trace_text(cache, file, builder->stream, error))
        return false;

    struct cached_trace *trace = memory_zeroed(1, sizeof *trace);
    trace->options = parse_options_of(builder);
    bool is_kept = cache->records || builder->keeps_traces;

    builder->parsed_trace = is_kept ? &trace->parsed : NULL;
    struct warnings warnings = {0};
    bool is_read = trace_read(&file->text, builder, &warnings, error);
    pass_on_warnings(cache, file, &warnings);
    warnings_free(&warnings);

    builder->parsed_trace = NULL;
    trace->parsed.notes = builder->notes;
    text_free(&file->text);

    if (is_read && is_kept)
        array_push(&file->traces, trace);
    else
        cached_trace_destroy(trace);
    return is_read;
}

static bool add_parsed_jobs(const struct parsed_trace *parsed, struct stream_builder *builder,
                            struct error *error)
{
    stream_builder_expect(builder, parsed->rows.count);
    builder->notes = parsed->notes;

    struct job_spec spec = {.origin.source = builder->stream->trace};
    struct parsed_trace_cursor cursor = {0};
    while (parsed_trace_next(parsed, &cursor, &spec))
        if (!stream_builder_add(builder, &spec, error))
            return false;
    return true;
}

bool file_cache_read_trace(struct file_cache *cache, struct stream_builder *builder,
                           struct error *error)
{
    pthread_mutex_lock(&cache->lock);
    struct cached_file *file = find_or_add_file(cache, builder->stream->trace);
    const struct parsed_trace *parsed = find_parsed_trace(file, builder);

    // A parsed trace never changes, so threads can read it side by side without the lock.
    bool is_read;
    if (parsed) {
        pthread_mutex_unlock(&cache->lock);
        is_read = add_parsed_jobs(parsed, builder, error);
    } else {
        is_read = parse_trace(cache, file, builder, error);
        pthread_mutex_unlock(&cache->lock);
    }

    if (!is_read)
        locate_in_parts(file, error);
    return is_read;
}
