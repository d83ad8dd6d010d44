// A commit deletes the earlier files, moves in the new manifest, and then moves in the new files.
// Wherever that is cut short, the manifest on disk names every file of ours that is there, so the
// next run can clean up. All paths are relative to the folder's open descriptor.
#include "base/io/folder.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/io/file_tree.h"
#include "base/io/manifest.h"
#include "base/util/arena.h"
#include "base/util/memory.h"
#include "base/util/names.h"

#define STAGING ".headroom-partial"
#define WORK ".headroom-work"

struct folder {
    const char *path;
    int descriptor;  // -1 until it is open
    bool is_new;     // this command made it, so it is removed again if it stays empty
    bool is_locked;  // only then may this command clean up in it
    bool has_worked; // this command has asked for a place for unfinished work
    bool has_committed;
    bool is_amending; // the next commit adds to the earlier result

    manifest_entries replaced; // the earlier files that the next commit deletes
    manifest_entries kept;     // the earlier files that it leaves
    manifest_entries added;    // the staged files that it moves in
    FILE *file;                // the staged file that is being written, or NULL

    struct arena arena; // holds all names and paths
};

// Fails with the reason in errno. An empty name stands for the folder itself.
static bool fail_to(const struct folder *folder, const char *verb, const char *name,
                    struct error *error)
{
    const char *slash = *name ? "/" : "";
    return fail_environment(error, "cannot %s %s%s%s: %s", verb, folder->path, slash, name,
                            strerror(errno));
}

static bool exists(const struct folder *folder, const char *name)
{
    struct stat status;
    return fstatat(folder->descriptor, name, &status, AT_SYMLINK_NOFOLLOW) == 0;
}

static bool is_writable(const struct folder *folder, const char *name)
{
    return faccessat(folder->descriptor, name, W_OK, AT_EACCESS) == 0;
}

// Returns the subfolder of a name such as plots/use.svg, or an empty name if it has none.
static const char *subfolder_of(struct folder *folder, const char *name)
{
    const char *slash = strchr(name, '/');
    if (!slash)
        return "";
    return arena_copy(&folder->arena, name, (size_t)(slash - name));
}

static const char *staged_name(struct folder *folder, const char *name)
{
    return arena_format(&folder->arena, STAGING "/%s", name);
}

static bool open_descriptor(struct folder *folder, struct error *error)
{
    const char *path = folder->path;
    folder->is_new = folder_make(path);
    if (folder->is_new || errno == EEXIST)
        folder->descriptor = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);

    if (folder->descriptor < 0 && (errno == ENOTDIR || !*path))
        return fail(error, "'%s' is not a folder; name a new or empty one", path);
    if (folder->descriptor < 0 || !is_writable(folder, "."))
        return fail_to(folder, "write in", "", error);
    return true;
}

static bool take_lock(struct folder *folder, struct error *error)
{
    // Some network file systems have no locks, so only a lock that another holds is a failure.
    if (flock(folder->descriptor, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK)
        return fail(error, "another run is writing to %s; wait, or name another folder",
                    folder->path);
    folder->is_locked = true;
    return true;
}

// Returns the name of something in the listing other than our unfinished work, or NULL.
static const char *find_foreign_name(DIR *listing)
{
    for (const struct dirent *entry = readdir(listing); entry; entry = readdir(listing))
        if (!is_dot_or_dot_dot(entry->d_name) && strcmp(entry->d_name, WORK) != 0)
            return entry->d_name;
    return NULL;
}

static bool check_empty(const struct folder *folder, struct error *error)
{
    int descriptor = open_subfolder(folder->descriptor, ".");
    if (descriptor < 0)
        return fail_to(folder, "read", "", error);
    DIR *listing = memory_checked(fdopendir(descriptor));

    const char *name = find_foreign_name(listing);
    bool is_empty = !name;
    if (!is_empty)
        fail(error,
             "%s holds files that are not a result of Headroom's (such as %s); name a new or "
             "empty folder",
             folder->path, name);

    closedir(listing);
    return is_empty;
}

static bool prepare(struct folder *folder, bool must_be_ours, struct error *error)
{
    if (!open_descriptor(folder, error))
        return false;
    if (!take_lock(folder, error))
        return false;

    // A run that was killed may have left staged files behind.
    remove_tree(folder->descriptor, STAGING);

    enum manifest_kind kind = manifest_read(folder->descriptor, &folder->replaced, &folder->arena);
    if (kind == MANIFEST_NEWER)
        return fail(error, "%s holds a result of a newer Headroom; name another folder",
                    folder->path);
    if (kind == MANIFEST_NONE && must_be_ours)
        return check_empty(folder, error);
    return true;
}

struct folder *folder_open(const char *path, bool must_be_ours, struct error *error)
{
    size_t length = strlen(path);
    while (length > 1 && path[length - 1] == '/')
        length--;

    struct folder *folder = memory_zeroed(1, sizeof *folder);
    folder->path = arena_copy(&folder->arena, path, length);
    folder->descriptor = -1;

    if (!prepare(folder, must_be_ours, error)) {
        folder_close(folder);
        return NULL;
    }
    return folder;
}

enum folder_remains folder_abandon(const struct folder *folder)
{
    remove_tree(folder->descriptor, STAGING);

    // These two folders are removed only if they are empty.
    int removal = unlinkat(folder->descriptor, WORK, AT_REMOVEDIR);
    bool has_work = removal != 0 && errno == ENOTEMPTY;
    if (folder->is_new)
        rmdir(folder->path);

    if (folder->has_committed)
        return LEFT_RESULT;
    if (has_work && folder->has_worked)
        return LEFT_WORK;
    return LEFT_NOTHING;
}

void folder_close(struct folder *folder)
{
    if (!folder)
        return;

    if (folder->file)
        fclose(folder->file);
    if (folder->is_locked)
        folder_abandon(folder);
    if (folder->descriptor >= 0)
        close(folder->descriptor);

    array_free(&folder->replaced);
    array_free(&folder->kept);
    array_free(&folder->added);
    arena_free(&folder->arena);
    free(folder);
}

const char *folder_path(const struct folder *folder)
{
    return folder->path;
}

bool folder_has_result(const struct folder *folder)
{
    return folder->replaced.count > 0;
}

bool folder_lists(const struct folder *folder, const char *name)
{
    return names_find(NAMES_OF(folder->replaced.items, folder->replaced.count), name) != NO_INDEX;
}

bool folder_holds(const struct folder *folder, const char *path)
{
    struct stat wanted;
    if (stat(path, &wanted) != 0)
        return false;

    // Many paths can lead to one file, so compare the files themselves.
    for (size_t index = 0; index < folder->replaced.count; index++) {
        struct stat held;
        if (fstatat(folder->descriptor, folder->replaced.items[index].name, &held, 0) != 0)
            continue;
        if (held.st_dev == wanted.st_dev && held.st_ino == wanted.st_ino)
            return true;
    }
    return false;
}

// A file that is gone does not count as changed, for nothing of it can be lost.
static bool is_changed(const struct folder *folder, const struct manifest_entry *entry)
{
    if (!exists(folder, entry->name))
        return false;

    uint64_t checksum = 0;
    if (!manifest_checksum(folder->descriptor, entry->name, &checksum))
        return true;
    return checksum != entry->checksum;
}

bool folder_check(const struct folder *folder, struct error *error)
{
    for (size_t index = 0; index < folder->replaced.count; index++) {
        const struct manifest_entry *entry = &folder->replaced.items[index];
        if (is_changed(folder, entry))
            return fail(error,
                        "%s/%s has been changed since Headroom wrote it, and would be replaced; "
                        "move it, or name another folder",
                        folder->path, entry->name);
    }
    return true;
}

const char *folder_work(struct folder *folder, const char *name)
{
    folder->has_worked = true;
    mkdirat(folder->descriptor, WORK, FOLDER_MODE);
    return arena_format(&folder->arena, "%s/" WORK "/%s", folder->path, name);
}

void folder_amend(struct folder *folder, bool (*replaces)(const char *name))
{
    manifest_entries earlier = folder->replaced;
    folder->replaced = (manifest_entries){0};

    for (size_t index = 0; index < earlier.count; index++) {
        struct manifest_entry entry = earlier.items[index];
        if (replaces && replaces(entry.name))
            array_push(&folder->replaced, entry);
        else
            array_push(&folder->kept, entry);
    }
    array_free(&earlier);
    folder->is_amending = true;
}

static bool open_staged(struct folder *folder, const char *name, struct error *error)
{
    // If these fail for any reason but that the folders exist, opening the file fails too.
    mkdirat(folder->descriptor, STAGING, FOLDER_MODE);
    mkdirat(folder->descriptor, staged_name(folder, subfolder_of(folder, name)), FOLDER_MODE);

    int descriptor = openat(folder->descriptor, staged_name(folder, name),
                            O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, FILE_MODE);
    if (descriptor < 0)
        return fail_to(folder, "write", name, error);

    folder->file = memory_checked(fdopen(descriptor, "w"));
    return true;
}

static bool flush_to_disk(FILE *file)
{
    if (fflush(file) != 0 || ferror(file))
        return false;
    return fsync(fileno(file)) == 0;
}

static bool close_staged(struct folder *folder, const char *name, struct error *error)
{
    FILE *file = folder->file;
    folder->file = NULL;

    if (!flush_to_disk(file)) {
        fail_to(folder, "write", name, error);
        fclose(file);
        return false;
    }
    if (fclose(file) != 0)
        return fail_to(folder, "write", name, error);
    return true;
}

// Closes the file that was added last, if it is still open, and notes its checksum.
static bool finish_last_added(struct folder *folder, struct error *error)
{
    if (!folder->file)
        return true;

    struct manifest_entry *last = &array_last(&folder->added);
    if (!close_staged(folder, last->name, error))
        return false;
    if (!manifest_checksum(folder->descriptor, staged_name(folder, last->name), &last->checksum))
        return fail_to(folder, "read back", last->name, error);
    return true;
}

// Whether a file of this name can be moved in without touching anything of the user's.
static bool is_name_free(const struct folder *folder, const char *name)
{
    if (!manifest_may_list(folder->descriptor, name))
        return false;
    return folder_lists(folder, name) || !exists(folder, name);
}

FILE *folder_add(struct folder *folder, const char *name, struct error *error)
{
    if (!is_name_free(folder, name)) {
        fail(error, "%s/%s was not written by Headroom; move it, or name another folder",
             folder->path, name);
        return NULL;
    }
    if (!finish_last_added(folder, error))
        return NULL;
    if (!open_staged(folder, name, error))
        return NULL;

    struct manifest_entry entry = {.name = arena_text(&folder->arena, name)};
    array_push(&folder->added, entry);
    return folder->file;
}

bool folder_add_text(struct folder *folder, const char *name, const char *text, struct error *error)
{
    FILE *file = folder_add(folder, name, error);
    if (!file)
        return false;

    fputs(text, file);
    return true;
}

const char *folder_preview(struct folder *folder, struct error *error)
{
    if (!finish_last_added(folder, error))
        return NULL;
    return arena_format(&folder->arena, "%s/" STAGING, folder->path);
}

static bool stage_manifest(struct folder *folder, struct error *error)
{
    if (!open_staged(folder, MANIFEST, error))
        return false;
    manifest_write(&folder->kept, &folder->added, folder->file);
    return close_staged(folder, MANIFEST, error);
}

// Finds a read-only subfolder before anything is deleted, so that the earlier result stays whole.
static bool check_deletable(struct folder *folder, struct error *error)
{
    for (size_t index = 0; index < folder->replaced.count; index++) {
        const char *subfolder = subfolder_of(folder, folder->replaced.items[index].name);
        if (!is_writable(folder, subfolder) && errno != ENOENT)
            return fail_to(folder, "write in", subfolder, error);
    }
    return true;
}

static bool delete_replaced(struct folder *folder, struct error *error)
{
    while (folder->replaced.count > 0) {
        const char *name = array_pop(&folder->replaced).name;
        if (unlinkat(folder->descriptor, name, 0) != 0 && errno != ENOENT)
            return fail_to(folder, "replace", name, error);

        // This removes the file's subfolder only once it is empty.
        unlinkat(folder->descriptor, subfolder_of(folder, name), AT_REMOVEDIR);
    }
    return true;
}

static bool move_in(struct folder *folder, const char *name, struct error *error)
{
    mkdirat(folder->descriptor, subfolder_of(folder, name), FOLDER_MODE);
    if (renameat(folder->descriptor, staged_name(folder, name), folder->descriptor, name) != 0)
        return fail_to(folder, "write", name, error);
    return true;
}

static void move_entries(manifest_entries *from, manifest_entries *to)
{
    for (size_t index = 0; index < from->count; index++)
        array_push(to, from->items[index]);
    from->count = 0;
}

static bool replace_files(struct folder *folder, struct error *error)
{
    if (!delete_replaced(folder, error))
        return false;
    if (!move_in(folder, MANIFEST, error))
        return false;
    for (size_t index = 0; index < folder->added.count; index++)
        if (!move_in(folder, folder->added.items[index].name, error))
            return false;

    if (!folder->is_amending)
        remove_tree(folder->descriptor, WORK);

    // For a further commit, all that is there is the earlier result.
    move_entries(&folder->kept, &folder->replaced);
    move_entries(&folder->added, &folder->replaced);
    folder->is_amending = false;
    folder->has_committed = true;
    return true;
}

bool folder_commit(struct folder *folder, struct error *error)
{
    if (!finish_last_added(folder, error))
        return false;
    if (!stage_manifest(folder, error))
        return false;
    if (!check_deletable(folder, error))
        return false;

    // An interruption has to wait, or it would leave half a result.
    sigset_t all_signals;
    sigset_t previous_mask;
    sigfillset(&all_signals);
    pthread_sigmask(SIG_BLOCK, &all_signals, &previous_mask);
    bool is_replaced = replace_files(folder, error);
    pthread_sigmask(SIG_SETMASK, &previous_mask, NULL);
    return is_replaced;
}
