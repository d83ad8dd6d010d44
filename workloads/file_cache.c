#include "workloads/file_cache.h"

#include "base/util/memory.h"
#include "workloads/traces/trace.h"

// One way of reading a trace, and what it gave.
struct reading {
    uint32_t format;
    uint64_t columns; // their digest
    struct notation notation;
    struct recording recording;
};

struct shelved {
    char *path;
    struct text text; // dropped once read as a trace, for it is larger than its jobs
    bool has_facts;
    struct file_facts facts;
    ARRAY(struct reading *) readings;
};

void shelf_init(struct shelf *shelf, struct warnings *warnings)
{
    *shelf = (struct shelf){.warnings = warnings, .lock = PTHREAD_MUTEX_INITIALIZER};
}

static void reading_destroy(struct reading *reading)
{
    recording_free(&reading->recording);
    free(reading);
}

void shelf_free(struct shelf *shelf)
{
    while (shelf->files.count > 0) {
        struct shelved *file = array_pop(&shelf->files);
        while (file->readings.count > 0)
            reading_destroy(array_pop(&file->readings));
        array_free(&file->readings);
        text_free(&file->text);
        free(file->path);
        free(file);
    }
    array_free(&shelf->files);
}

void shelf_warn(struct shelf *shelf, const struct warnings *more)
{
    pthread_mutex_lock(&shelf->lock);
    warnings_add(shelf->warnings, more);
    pthread_mutex_unlock(&shelf->lock);
}

const char *shelf_path(const struct shelf *shelf, size_t index)
{
    return index < shelf->files.count ? shelf->files.items[index]->path : NULL;
}

static struct shelved *find_file(struct shelf *shelf, const char *path)
{
    for (size_t index = 0; index < shelf->files.count; index++)
        if (strcmp(shelf->files.items[index]->path, path) == 0)
            return shelf->files.items[index];
    struct shelved *file = memory_zeroed(1, sizeof *file);
    file->path = memory_text(path);
    array_push(&shelf->files, file);
    return file;
}

static bool load(const struct shelf *shelf, struct shelved *file, const struct origin *named_at,
                 struct error *error)
{
    if (file->text.bytes)
        return true;
    if (!text_load(&file->text, file->path, named_at, shelf->warnings, error))
        return false;
    file->has_facts = true;
    file->facts = (struct file_facts){swf_machine_cpus(&file->text),
                                      shelf->records ? text_checksum(&file->text) : 0};
    return true;
}

bool shelf_facts(struct shelf *shelf, const char *path, const struct origin *named_at,
                 struct file_facts *facts, struct error *error)
{
    pthread_mutex_lock(&shelf->lock);
    struct shelved *file = find_file(shelf, path);
    bool known = file->has_facts || load(shelf, file, named_at, error);
    *facts = file->facts;
    pthread_mutex_unlock(&shelf->lock);
    return known;
}

const struct text *shelf_text(struct shelf *shelf, const char *path, const struct origin *named_at,
                              struct error *error)
{
    pthread_mutex_lock(&shelf->lock);
    struct shelved *file = find_file(shelf, path);
    bool loaded = load(shelf, file, named_at, error);
    pthread_mutex_unlock(&shelf->lock);
    return loaded ? &file->text : NULL;
}

static const struct recording *find_recording(const struct shelved *file,
                                              const struct stream *stream)
{
    for (size_t index = 0; index < file->readings.count; index++) {
        const struct reading *reading = file->readings.items[index];
        if (reading->format == stream->format &&
            reading->columns == (stream->columns ? stream->columns->digest : 0) &&
            notation_equals(reading->notation, stream->notation))
            return &reading->recording;
    }
    return NULL;
}

static bool read_afresh(const struct shelf *shelf, struct shelved *file, struct builder *builder,
                        struct error *error)
{
    const struct stream *stream = builder->stream;
    if (!load(shelf, file, &stream->trace_origin, error))
        return false;
    struct reading *reading = memory_zeroed(1, sizeof *reading);
    *reading = (struct reading){.format = stream->format,
                                .columns = stream->columns ? stream->columns->digest : 0,
                                .notation = stream->notation};
    bool records = shelf->records || builder->keeps_traces;
    builder->recording = records ? &reading->recording : NULL;
    bool read = trace_read(&file->text, builder, shelf->warnings, error);
    builder->recording = NULL;
    reading->recording.notes = builder->notes;
    text_free(&file->text);
    if (read && records)
        array_push(&file->readings, reading);
    else
        reading_destroy(reading);
    return read;
}

static bool replay(const struct recording *recording, struct builder *builder, struct error *error)
{
    struct draft draft = {.origin.source = builder->stream->trace};
    builder_expect(builder, recording->count);
    builder->notes = recording->notes;
    for (size_t cursor = 0; cursor < recording->words.count;) {
        recording_next(recording, &cursor, &draft);
        if (!builder_add(builder, &draft, error))
            return false;
    }
    return true;
}

bool shelf_read_trace(struct shelf *shelf, struct builder *builder, struct error *error)
{
    pthread_mutex_lock(&shelf->lock);
    struct shelved *file = find_file(shelf, builder->stream->trace);
    const struct recording *recording = find_recording(file, builder->stream);
    bool read = !recording && read_afresh(shelf, file, builder, error);
    pthread_mutex_unlock(&shelf->lock);
    return recording ? replay(recording, builder, error) : read;
}
