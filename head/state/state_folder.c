#include "head/state/state_folder.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/io/file_tree.h"
#include "base/util/array.h"
#include "base/util/memory.h"
#include "base/util/names.h"

static const char *const STATE_FILES[] = {STATE_FILE, STATE_FILE "-wal", STATE_FILE "-shm",
                                          STATE_FILE "-journal"};

// A new folder outlasts a power cut only once its parent has been synced, and that parent may be
// new too, so all of them are synced. One that cannot be read or synced was there before, or needs
// no sync.
static void sync_parents(const char *path)
{
    char *parent = realpath(path, NULL);
    if (!parent)
        return;

    for (char *slash = strrchr(parent, '/'); slash; slash = strrchr(parent, '/')) {
        slash[1] = '\0';
        int descriptor = open(parent, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
        if (descriptor >= 0) {
            fsync(descriptor);
            close(descriptor);
        }
        slash[0] = '\0';
    }
    free(parent);
}

// SQLite would make the file readable by all, and a reader who opened it then could keep it open.
// If this fails, SQLite's own attempt tells why.
static void create_database(int folder)
{
    int file =
        openat(folder, STATE_FILE, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR | S_IWUSR);
    if (file >= 0)
        close(file);
}

int state_folder_open(const char *path, struct error *error)
{
    bool is_new = folder_make(path);
    int folder = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (folder < 0) {
        bool is_machines_fault = errno != ENOTDIR;
        error_write(error, is_machines_fault, "--state %s: %s", path, strerror(errno));
        return -1;
    }

    // Some network file systems have no locks; only a lock that is held is a reason to stop.
    int result = flock(folder, LOCK_EX | LOCK_NB);
    if (result != 0 && errno == EWOULDBLOCK) {
        error_write(error, false, "another server is using %s; stop it, or name another folder",
                    path);
        close(folder);
        return -1;
    }

    if (is_new)
        sync_parents(path);
    create_database(folder);
    return folder;
}

// Takes away all access but the owner's. False, with errno set, if the file is there and others
// still have access.
static bool make_private(int folder, const char *name)
{
    struct stat status;
    if (fstatat(folder, name, &status, 0) != 0)
        return errno == ENOENT;
    if ((status.st_mode & (S_IRWXG | S_IRWXO)) == 0)
        return true;
    return fchmodat(folder, name, status.st_mode & S_IRWXU, 0) == 0;
}

static int is_other_file(const struct dirent *entry)
{
    if (strcmp(entry->d_name, ".") == 0 || strcmp(entry->d_name, "..") == 0)
        return false;
    return names_find(NAMES(STATE_FILES), entry->d_name) == NO_INDEX;
}

static bool holds_only_the_state(const char *path)
{
    struct dirent **others = NULL;
    int count = scandir(path, &others, is_other_file, NULL);
    for (int index = 0; index < count; index++)
        free(others[index]);
    free(others);
    return count == 0;
}

bool state_folder_make_private(int folder, const char *path, struct error *error)
{
    for (size_t index = 0; index < LENGTH(STATE_FILES); index++)
        if (!make_private(folder, STATE_FILES[index]))
            return fail_environment(error,
                                    "others can read %s/%s, and its mode cannot be changed: %s; "
                                    "serve as its owner, or name another folder",
                                    path, STATE_FILES[index], strerror(errno));

    // The files are safe by now, so a folder that is somebody else's may stay as it is. One with
    // the sticky bit, such as /tmp, is meant to be shared even while it is empty.
    struct stat status;
    if (fstat(folder, &status) != 0)
        return true;

    bool is_shared = status.st_mode & S_ISVTX;
    if (!is_shared && holds_only_the_state(path))
        make_private(folder, ".");
    return true;
}

bool state_folder_has_state(const char *folder)
{
    char *path = memory_format("%s/" STATE_FILE, folder);
    bool exists = access(path, F_OK) == 0;
    free(path);
    return exists;
}
