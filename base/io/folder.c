#include "base/io/folder.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/io/manifest.h"
#include "base/util/arena.h"
#include "base/util/memory.h"
#include "base/util/names.h"

#define STAGE ".headroom-partial"
#define WORK ".headroom-work"

struct folder {
    const char *path;
    int descriptor;
    bool made, locked;
    bool has_worked, has_committed;
    bool amends;
    entry_array earlier, kept, added;
    FILE *file; // the last one added, while it is open
    struct arena arena;
};

static bool cannot(const struct folder *folder, const char *verb, const char *name,
                   struct error *error)
{
    return fail_surroundings(error, "cannot %s %s%s%s: %s", verb, folder->path, *name ? "/" : "",
                             name, strerror(errno));
}

static bool is_listed(const entry_array *names, const char *name)
{
    return names_find(NAMES_OF(names->items, names->count), name) != NO_INDEX;
}

static bool exists(const struct folder *folder, const char *name)
{
    struct stat status;
    return fstatat(folder->descriptor, name, &status, AT_SYMLINK_NOFOLLOW) == 0;
}

// The subfolder in a name such as plots/use.svg; empty if there is none.
static const char *parent_of(struct folder *folder, const char *name)
{
    return arena_copy(&folder->arena, name, strchr(name, '/') ? strcspn(name, "/") : 0);
}

static DIR *list_folder(int parent, const char *name)
{
    int descriptor = openat(parent, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    return descriptor < 0 ? NULL : fdopendir(descriptor);
}

static const char *next_name(DIR *listing)
{
    for (struct dirent *entry; (entry = readdir(listing));)
        if (strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0)
            return entry->d_name;
    return NULL;
}

// With bare system calls, for a signal handler may run this.
static void remove_tree(int parent, const char *name)
{
    int folder = openat(parent, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    _Alignas(struct dirent64) char entries[4096];
    for (ssize_t size; folder >= 0 && (size = getdents64(folder, entries, sizeof entries)) > 0;) {
        const struct dirent64 *entry;
        for (ssize_t place = 0; place < size; place += entry->d_reclen) {
            entry = (const struct dirent64 *)(entries + place);
            if (strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0)
                remove_tree(folder, entry->d_name);
        }
    }
    if (folder >= 0)
        close(folder);
    unlinkat(parent, name, folder >= 0 ? AT_REMOVEDIR : 0);
}

static bool check_empty(const struct folder *folder, struct error *error)
{
    DIR *listing = list_folder(folder->descriptor, ".");
    if (!listing)
        return cannot(folder, "read", "", error);
    const char *name = next_name(listing);
    if (name && strcmp(name, WORK) == 0)
        name = next_name(listing);
    if (name)
        error_write(error, false,
                    "%s holds files that are not a result of Headroom's (such as %s); name a new "
                    "or empty folder",
                    folder->path, name);
    closedir(listing);
    return !name;
}

static bool read_list(struct folder *folder, bool must_be_ours, struct error *error)
{
    enum manifest_kind kind = manifest_read(folder->descriptor, &folder->earlier, &folder->arena);
    if (kind == MANIFEST_NEWER)
        return fail(error, "%s holds a result of a newer Headroom; name another folder",
                    folder->path);
    return kind == MANIFEST_KNOWN || !must_be_ours || check_empty(folder, error);
}

bool folder_make(const char *path)
{
    char *parent = memory_text(path);
    int refusal = 0;
    for (char *slash = parent; *slash && (slash = strchr(slash + 1, '/')) && slash[1];) {
        *slash = '\0';
        if (mkdir(parent, 0777) != 0 && errno != EEXIST && !refusal)
            refusal = errno;
        *slash = '/';
    }
    free(parent);
    bool made = mkdir(path, 0777) == 0;
    errno = !made && errno == ENOENT && refusal ? refusal : errno;
    return made;
}

static bool enter(struct folder *folder, struct error *error)
{
    const char *path = folder->path;
    folder->made = folder_make(path);
    if (folder->made || errno == EEXIST)
        folder->descriptor = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (folder->descriptor < 0 && (errno == ENOTDIR || !*path))
        return fail(error, "'%s' is not a folder; name a new or empty one", path);
    if (folder->descriptor < 0 || faccessat(folder->descriptor, ".", W_OK, AT_EACCESS) != 0)
        return cannot(folder, "write in", "", error);
    // Some network file systems have no locks; only a lock that is held stops us.
    if (flock(folder->descriptor, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK)
        return fail(error, "another run is writing to %s; wait, or name another folder", path);
    folder->locked = true;
    remove_tree(folder->descriptor, STAGE);
    return true;
}

struct folder *folder_open(const char *path, bool must_be_ours, struct error *error)
{
    struct folder *folder = memory_zeroed(1, sizeof *folder);
    size_t length = strlen(path);
    while (length > 1 && path[length - 1] == '/')
        length--;
    folder->path = arena_copy(&folder->arena, path, length);
    folder->descriptor = -1;
    if (enter(folder, error) && read_list(folder, must_be_ours, error))
        return folder;
    folder_close(folder);
    return NULL;
}

enum leavings folder_abandon(const struct folder *folder)
{
    remove_tree(folder->descriptor, STAGE);
    // These go only if they are empty.
    bool has_work = unlinkat(folder->descriptor, WORK, AT_REMOVEDIR) != 0 && errno == ENOTEMPTY;
    if (folder->made)
        rmdir(folder->path);
    return folder->has_committed            ? LEFT_RESULT
           : has_work && folder->has_worked ? LEFT_WORK
                                            : LEFT_NOTHING;
}

void folder_close(struct folder *folder)
{
    if (!folder)
        return;
    if (folder->file)
        fclose(folder->file);
    if (folder->locked)
        folder_abandon(folder);
    if (folder->descriptor >= 0)
        close(folder->descriptor);
    array_free(&folder->earlier);
    array_free(&folder->kept);
    array_free(&folder->added);
    arena_free(&folder->arena);
    free(folder);
}

const char *folder_path(const struct folder *folder)
{
    return folder->path;
}

bool folder_holds(const struct folder *folder, const char *path)
{
    struct stat wanted;
    struct stat held;
    if (stat(path, &wanted) != 0)
        return false;
    for (size_t index = 0; index < folder->earlier.count; index++)
        if (fstatat(folder->descriptor, folder->earlier.items[index].name, &held, 0) == 0 &&
            held.st_dev == wanted.st_dev && held.st_ino == wanted.st_ino)
            return true;
    return false;
}

bool folder_check(const struct folder *folder, struct error *error)
{
    for (size_t index = 0; index < folder->earlier.count; index++) {
        const struct entry *entry = &folder->earlier.items[index];
        uint64_t checksum = 0;
        if (exists(folder, entry->name) &&
            !(manifest_checksum(folder->descriptor, entry->name, &checksum) &&
              checksum == entry->checksum))
            return fail(error,
                        "%s/%s has been changed since Headroom wrote it, and would be replaced; "
                        "move it, or name another folder",
                        folder->path, entry->name);
    }
    return true;
}

static const char *staged(struct folder *folder, const char *name)
{
    return arena_format(&folder->arena, STAGE "/%s", name);
}

static bool start_file(struct folder *folder, const char *name, struct error *error)
{
    mkdirat(folder->descriptor, STAGE, 0777);
    mkdirat(folder->descriptor, staged(folder, parent_of(folder, name)), 0777);
    int descriptor = openat(folder->descriptor, staged(folder, name),
                            O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (descriptor < 0)
        return cannot(folder, "write", name, error);
    folder->file = memory_checked(fdopen(descriptor, "w"));
    return true;
}

static bool finish_file(struct folder *folder, const char *name, struct error *error)
{
    FILE *file = folder->file;
    folder->file = NULL;
    bool whole = (fflush(file) == 0 && !ferror(file) && fsync(fileno(file)) == 0) ||
                 cannot(folder, "write", name, error);
    bool closed = fclose(file) == 0;
    return whole && (closed || cannot(folder, "write", name, error));
}

static bool finish_last(struct folder *folder, struct error *error)
{
    if (!folder->file)
        return true;
    struct entry *last = &array_last(&folder->added);
    return finish_file(folder, last->name, error) &&
           (manifest_checksum(folder->descriptor, staged(folder, last->name), &last->checksum) ||
            cannot(folder, "read back", last->name, error));
}

FILE *folder_add(struct folder *folder, const char *name, struct error *error)
{
    if (!manifest_may_list(folder->descriptor, name) ||
        (!is_listed(&folder->earlier, name) && exists(folder, name))) {
        error_write(error, false,
                    "%s/%s was not written by Headroom; move it, or name another folder",
                    folder->path, name);
        return NULL;
    }
    if (!finish_last(folder, error) || !start_file(folder, name, error))
        return NULL;
    array_push(&folder->added, (struct entry){arena_text(&folder->arena, name), 0});
    return folder->file;
}

const char *folder_preview(struct folder *folder, struct error *error)
{
    return finish_last(folder, error) ? arena_format(&folder->arena, "%s/" STAGE, folder->path)
                                      : NULL;
}

static bool move_in(struct folder *folder, const char *name, struct error *error)
{
    mkdirat(folder->descriptor, parent_of(folder, name), 0777);
    return renameat(folder->descriptor, staged(folder, name), folder->descriptor, name) == 0 ||
           cannot(folder, "write", name, error);
}

static bool stage_list(struct folder *folder, struct error *error)
{
    if (!start_file(folder, MANIFEST, error))
        return false;
    manifest_write(&folder->kept, &folder->added, folder->file);
    return finish_file(folder, MANIFEST, error);
}

const char *folder_work(struct folder *folder, const char *name)
{
    folder->has_worked = true;
    mkdirat(folder->descriptor, WORK, 0777);
    return arena_format(&folder->arena, "%s/" WORK "/%s", folder->path, name);
}

void folder_amend(struct folder *folder, bool (*replaces)(const char *name))
{
    size_t replaced = 0;
    for (size_t index = 0; index < folder->earlier.count; index++) {
        struct entry entry = folder->earlier.items[index];
        if (replaces && replaces(entry.name))
            folder->earlier.items[replaced++] = entry;
        else
            array_push(&folder->kept, entry);
    }
    folder->earlier.count = replaced;
    folder->amends = true;
}

// What is there now becomes the earlier result, for a further commit.
static void start_again(struct folder *folder)
{
    if (!folder->amends)
        remove_tree(folder->descriptor, WORK);
    for (size_t index = 0; index < folder->kept.count; index++)
        array_push(&folder->earlier, folder->kept.items[index]);
    for (size_t index = 0; index < folder->added.count; index++)
        array_push(&folder->earlier, folder->added.items[index]);
    folder->kept.count = folder->added.count = 0;
    folder->amends = false;
    folder->has_committed = true;
}

// Whenever this is cut short, the list on disk names every file of ours that is there.
static bool swap_files(struct folder *folder, struct error *error)
{
    while (folder->earlier.count > 0) {
        const char *name = array_pop(&folder->earlier).name;
        if (unlinkat(folder->descriptor, name, 0) != 0 && errno != ENOENT)
            return cannot(folder, "replace", name, error);
        unlinkat(folder->descriptor, parent_of(folder, name), AT_REMOVEDIR); // once it is empty
    }
    bool moved = move_in(folder, MANIFEST, error);
    for (size_t index = 0; moved && index < folder->added.count; index++)
        moved = move_in(folder, folder->added.items[index].name, error);
    if (moved)
        start_again(folder);
    return moved;
}

bool folder_commit(struct folder *folder, struct error *error)
{
    if (!finish_last(folder, error) || !stage_list(folder, error))
        return false;
    for (size_t index = 0; index < folder->earlier.count; index++) {
        const char *parent = parent_of(folder, folder->earlier.items[index].name);
        if (faccessat(folder->descriptor, parent, W_OK, AT_EACCESS) != 0 && errno != ENOENT)
            return cannot(folder, "write in", parent, error);
    }
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &before);
    bool swapped = swap_files(folder, error);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return swapped;
}

bool folder_add_text(struct folder *folder, const char *name, const char *text, struct error *error)
{
    FILE *file = folder_add(folder, name, error);
    if (file)
        fputs(text, file);
    return file;
}
