#include "base/io/file_tree.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/util/memory.h"

int open_subfolder(int parent, const char *name)
{
    return openat(parent, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
}

bool is_dot_or_dot_dot(const char *name)
{
    return strcmp(name, ".") == 0 || strcmp(name, "..") == 0;
}

// glibc has getdents64 only from 2.30 on.
static ssize_t read_entries(int descriptor, char *entries, size_t capacity)
{
    return syscall(SYS_getdents64, descriptor, entries, capacity);
}

// A signal handler may run this, so it uses bare system calls and not readdir, which allocates.
void remove_tree(int parent, const char *name)
{
    int descriptor = open_subfolder(parent, name);
    if (descriptor < 0) {
        unlinkat(parent, name, 0);
        return;
    }

    _Alignas(struct dirent64) char entries[4096];
    ssize_t size = read_entries(descriptor, entries, sizeof entries);
    while (size > 0) {
        for (ssize_t offset = 0; offset < size;) {
            const struct dirent64 *entry = (const struct dirent64 *)(entries + offset);
            if (!is_dot_or_dot_dot(entry->d_name))
                remove_tree(descriptor, entry->d_name);
            offset += entry->d_reclen;
        }
        size = read_entries(descriptor, entries, sizeof entries);
    }

    close(descriptor);
    unlinkat(parent, name, AT_REMOVEDIR);
}

// Makes the folders above `path`. Returns the errno of the first that could not be made, or 0.
static int make_parents(const char *path)
{
    char *copy = memory_text(path);
    int first_failure = 0;
    for (char *byte = copy; *byte; byte++) {
        bool ends_parent = *byte == '/' && byte > copy && byte[1] != '\0';
        if (!ends_parent)
            continue;

        *byte = '\0';
        bool is_there = mkdir(copy, FOLDER_MODE) == 0 || errno == EEXIST;
        if (!is_there && first_failure == 0)
            first_failure = errno;
        *byte = '/';
    }
    free(copy);
    return first_failure;
}

bool folder_make(const char *path)
{
    int parent_failure = make_parents(path);
    if (mkdir(path, FOLDER_MODE) == 0)
        return true;

    // If a parent is missing, the user wants to know why that could not be made.
    if (errno == ENOENT && parent_failure != 0)
        errno = parent_failure;
    return false;
}
