#include "sim/scenario/site/folder.h"

#include <dirent.h>
#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/util/array.h"
#include "base/util/date.h"
#include "base/util/strings.h"
#include "sim/scenario/site/lines.h"

// What the start of a file tells, beyond its kind.
struct file_clues {
    uint64_t checksum;
    off_t size;
    const char *cluster_name; // which a whole slurm.conf has, and a part of one seldom; or NULL
    const char *moment;       // or NULL
    int detail;               // see export_detail
    bool lacks_jobs;
};

struct sorter {
    struct site_file *files;
    struct file_clues *clues; // by file
    size_t count;
    struct intern included; // the names of the files that any file includes
    struct site_folder *folder;
    struct arena *arena;
};

bool site_is_folder(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

// Notes the names of the files that a text includes, and returns whether there are any.
static bool note_includes(struct sorter *sorter, const struct text *text)
{
    static const char INCLUDE[] = "include";

    bool has_any = false;
    for (const char *line = text->bytes; *line; line = next_line(line)) {
        const char *word = line + strspn(line, " \t");
        if (!starts_with_any_case(word, INCLUDE))
            continue;

        const char *gap = word + strlen(INCLUDE);
        const char *path = gap + strspn(gap, " \t");
        const char *end = path + strcspn(path, " \t#\n");
        if (path == gap || !strchr("#\n", end[strspn(end, " \t")]))
            continue;

        const char *slash = memrchr(path, '/', (size_t)(end - path));
        const char *name = slash ? slash + 1 : path;
        intern_add(&sorter->included, name, (size_t)(end - name));
        has_any = true;
    }
    return has_any;
}

static const char *find_cluster_name(const struct text *text, struct arena *arena)
{
    static const char KEY[] = "ClusterName";

    for (const char *line = text->bytes; *line; line = next_line(line)) {
        const char *key = line + strspn(line, " \t");
        if (!starts_with_any_case(key, KEY))
            continue;

        const char *name = key + strlen(KEY) + strspn(key + strlen(KEY), " \t=\"");
        return arena_copy(arena, name, strcspn(name, " \t\"#\n"));
    }
    return NULL;
}

static void sort_text(struct sorter *sorter, size_t index, const struct text *text)
{
    struct site_file *file = &sorter->files[index];
    file->kind = export_recognise(text);
    file->why_passed_over = text->size == 0 ? "it is empty" : "it is no export that is read";

    // A slurm.conf may do nothing but include other files.
    bool is_named_conf = strcmp(file->name, "slurm.conf") == 0;
    if (file->kind == EXPORT_SLURM_CONF || is_named_conf) {
        if (note_includes(sorter, text) && file->kind == EXPORT_NONE)
            file->kind = EXPORT_SLURM_CONF;
    }

    struct file_clues *clues = &sorter->clues[index];
    clues->checksum = text_checksum(text);
    clues->detail = export_detail(text, file->kind);
    clues->lacks_jobs = export_lacks_jobs(text, file->kind);
    if (clues->lacks_jobs && file->kind == EXPORT_HISTORY) {
        file->kind = EXPORT_NONE;
        file->why_passed_over = "it is a history without any job";
    }

    if (file->kind == EXPORT_SLURM_CONF || file->kind == EXPORT_SETTINGS)
        clues->cluster_name = find_cluster_name(text, sorter->arena);
    if (*export_moment(text).text)
        clues->moment = arena_text(sorter->arena, export_moment(text).text);
}

static bool is_packed(const char *name)
{
    const char *dot = strrchr(name, '.');
    return dot && strcmp(dot, ".gz") == 0;
}

static bool sort_file(struct sorter *sorter, size_t index, struct error *error)
{
    struct site_file *file = &sorter->files[index];
    struct stat status;
    if (stat(file->path, &status) != 0 || !S_ISREG(status.st_mode)) {
        file->why_passed_over = site_is_folder(file->path) ? "it is a folder" : "it is no file";
        return true;
    }
    sorter->clues[index].size = status.st_size;

    struct text text;
    if (text_read_start(&text, file->path, error)) {
        sort_text(sorter, index, &text);
        bool ok = file->kind != EXPORT_CAPTURE_NOTE ||
                  capture_note_read(&sorter->folder->note, &text, sorter->arena, error);
        text_free(&text);
        return ok;
    }

    // A file that cannot be opened or unpacked may well be an export, and the results would then
    // be wrong without it.
    file->why_passed_over = "it is not text";
    if (access(file->path, R_OK) != 0)
        return false;
    return !is_packed(file->name) || strstr(file->name, ".tar");
}

static void mark_included(struct sorter *sorter)
{
    for (size_t index = 0; index < sorter->count; index++) {
        struct site_file *file = &sorter->files[index];
        bool is_included =
            intern_find(&sorter->included, file->name, strlen(file->name)) != NO_INDEX;
        if (is_included && strcmp(file->name, "slurm.conf") != 0)
            file->kind = EXPORT_INCLUDED;
    }
}

// Of two files of one kind, the one with the higher claim is read. So slurm.conf is preferred to
// slurm.conf.old.
static int claim_of(const struct sorter *sorter, size_t index)
{
    const struct site_file *file = &sorter->files[index];
    if (strcmp(file->name, EXPORT_TYPES[file->kind].meaning) == 0)
        return 2;
    if (file->kind == EXPORT_SLURM_CONF)
        return sorter->clues[index].cluster_name != NULL;
    return sorter->clues[index].detail;
}

static void pass_over(struct sorter *sorter, size_t index, const char *reason, size_t other)
{
    sorter->files[index].kind = EXPORT_NONE;
    sorter->files[index].why_passed_over =
        arena_format(sorter->arena, "%s %s", reason, sorter->files[other].name);
}

// It is an error only once the queue is asked for, since a history can be replayed without it.
static void pass_over_rival_queue(struct sorter *sorter, size_t index, size_t other)
{
    sorter->folder->rival_queue = sorter->files[index].name;
    pass_over(sorter, index, "it is a second queue, beside", other);
}

static size_t best_of_kind(const struct sorter *sorter, enum export_kind kind)
{
    size_t best = NO_INDEX;
    for (size_t index = 0; index < sorter->count; index++) {
        if (sorter->files[index].kind != kind)
            continue;
        if (best == NO_INDEX || claim_of(sorter, index) > claim_of(sorter, best))
            best = index;
    }
    return best;
}

static bool keep_one_of_kind(struct sorter *sorter, enum export_kind kind, struct error *error)
{
    size_t best = best_of_kind(sorter, kind);
    for (size_t index = 0; index < sorter->count; index++) {
        if (index == best || sorter->files[index].kind != kind)
            continue;

        const struct file_clues *clues = &sorter->clues[index];
        const struct file_clues *best_clues = &sorter->clues[best];
        if (clues->checksum == best_clues->checksum && clues->size == best_clues->size)
            pass_over(sorter, index, "it is a copy of", best);
        else if (claim_of(sorter, index) < claim_of(sorter, best))
            pass_over(sorter, index, "its place is taken by", best);
        else if (kind == EXPORT_QUEUE)
            pass_over_rival_queue(sorter, index, best);
        else
            return fail(error, "%s: both this and %s hold %s; keep only one of them in the folder",
                        sorter->files[index].path, sorter->files[best].name,
                        EXPORT_TYPES[kind].meaning);
    }
    return true;
}

static bool has_kind(const struct sorter *sorter, enum export_kind kind)
{
    return best_of_kind(sorter, kind) != NO_INDEX;
}

// A Slurm that runs on Kubernetes may have its manifests beside its own files.
static void pass_over_kubernetes_beside_slurm(struct sorter *sorter)
{
    if (!has_kind(sorter, EXPORT_SLURM_CONF) && !has_kind(sorter, EXPORT_NODES))
        return;

    for (size_t index = 0; index < sorter->count; index++) {
        struct site_file *file = &sorter->files[index];
        if (file->kind != EXPORT_KUBERNETES)
            continue;
        file->kind = EXPORT_NONE;
        file->why_passed_over = "it is of Kubernetes, and the folder is of Slurm";
    }
}

static bool sort_files(struct sorter *sorter, struct error *error)
{
    for (size_t index = 0; index < sorter->count; index++)
        if (!sort_file(sorter, index, error))
            return false;
    mark_included(sorter);
    pass_over_kubernetes_beside_slurm(sorter);

    for (enum export_kind kind = EXPORT_NONE + 1; kind < EXPORT_KINDS; kind++)
        if (!EXPORT_TYPES[kind].may_repeat && !keep_one_of_kind(sorter, kind, error))
            return false;
    return true;
}

static int is_visible(const struct dirent *entry)
{
    return entry->d_name[0] != '.';
}

// Unlike alphasort, it does not depend on the locale.
static int compare_names(const struct dirent **a, const struct dirent **b)
{
    return strcmp((*a)->d_name, (*b)->d_name);
}

static bool list_files(struct sorter *sorter, const char *path, struct error *error)
{
    struct dirent **entries;
    int count = scandir(path, &entries, is_visible, compare_names);
    if (count < 0)
        return fail(error, "cannot open %s: %s", path, strerror(errno));

    sorter->count = (size_t)count;
    sorter->files = arena_zeroed(sorter->arena, sorter->count, sizeof *sorter->files);
    sorter->clues = arena_zeroed(sorter->arena, sorter->count, sizeof *sorter->clues);
    for (size_t index = 0; index < sorter->count; index++) {
        struct site_file *file = &sorter->files[index];
        file->name = arena_text(sorter->arena, entries[index]->d_name);
        file->path = arena_format(sorter->arena, "%s/%s", path, file->name);
        free(entries[index]);
    }
    free((void *)entries);
    return true;
}

static void gather_clues(struct site_folder *folder, const struct sorter *sorter)
{
    for (size_t index = 0; index < sorter->count; index++) {
        const struct file_clues *clues = &sorter->clues[index];
        enum export_kind kind = sorter->files[index].kind;
        if (kind == EXPORT_NONE)
            continue;

        if (kind == EXPORT_QUEUE)
            folder->queue_is_empty = clues->lacks_jobs;
        if (clues->cluster_name)
            folder->cluster_name = clues->cluster_name;
        if (clues->moment && (kind == EXPORT_MOMENT || !folder->moment))
            folder->moment = clues->moment;
    }
}

// The zone that always has the offset with which the moment is written. NULL if it has none. The
// database has such zones for whole hours only, and names them with the opposite sign.
static const char *zone_of_offset(const char *moment, struct arena *arena)
{
    int64_t utc;
    int64_t elsewhere;
    const struct time_zone *other_zone = time_zone_find("Etc/GMT-1");
    if (!other_zone || date_parse(moment, DATE_ORDER_UNKNOWN, &utc) != DATE_READ ||
        date_parse_in(moment, DATE_ORDER_UNKNOWN, other_zone, &elsewhere) != DATE_READ ||
        elsewhere != utc)
        return NULL;

    const char *time = strchr(moment, ':');
    const char *sign = time ? strpbrk(time, "+-") : NULL;
    long offset = sign ? strtol(sign + 1, NULL, 10) : 0;
    bool has_colon = sign && strchr(sign, ':');
    long minutes = has_colon ? strtol(strchr(sign, ':') + 1, NULL, 10) : 0;
    if (sign && !has_colon && strlen(sign) >= strlen("+0100")) {
        minutes = offset % 100;
        offset /= 100;
    }

    if (offset == 0 || minutes != 0)
        return "UTC";
    return arena_format(arena, "Etc/GMT%c%ld", *sign == '+' ? '-' : '+', offset);
}

static const char *find_zone(const struct site_folder *folder, struct arena *arena)
{
    if (folder->note.zone && time_zone_find(folder->note.zone))
        return folder->note.zone;

    const char *zone = folder->moment ? zone_of_offset(folder->moment, arena) : NULL;
    return zone && time_zone_find(zone) ? zone : NULL;
}

bool site_folder_read(struct site_folder *folder, const char *path, struct arena *arena,
                      struct error *error)
{
    size_t length = strlen(path);
    while (length > 1 && path[length - 1] == '/')
        length--;
    *folder = (struct site_folder){.path = arena_copy(arena, path, length)};

    struct sorter sorter = {.folder = folder, .arena = arena};
    bool ok = list_files(&sorter, folder->path, error) && sort_files(&sorter, error);
    folder->files = sorter.files;
    folder->count = sorter.count;
    gather_clues(folder, &sorter);
    folder->zone = find_zone(folder, arena);

    intern_free(&sorter.included);
    return ok;
}

bool site_folder_is_kubernetes(const struct site_folder *folder)
{
    return site_folder_find(folder, EXPORT_KUBERNETES) != NULL;
}

const char *site_folder_find(const struct site_folder *folder, enum export_kind kind)
{
    for (size_t index = 0; folder && index < folder->count; index++)
        if (folder->files[index].kind == kind)
            return folder->files[index].path;
    return NULL;
}
