#include "base/io/manifest.h"

#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#include "base/util/memory.h"
#include "base/util/strings.h"

#define HEADING_START "headroom result "
#define HEADING HEADING_START "1\n"

enum { MAX_LINE_SIZE = 512, READ_SIZE = 1 << 16 };

// A link to a folder does not count as a folder.
static bool is_folder_or_absent(int folder, const char *name)
{
    struct stat status;
    if (fstatat(folder, name, &status, AT_SYMLINK_NOFOLLOW) != 0)
        return true;
    return S_ISDIR(status.st_mode);
}

bool manifest_may_list(int folder, const char *name)
{
    if (name[0] == '\0' || name[0] == '.' || name[0] == '/')
        return false;

    const char *slash = strchr(name, '/');
    if (!slash)
        return true;

    const char *file_name = slash + 1;
    if (file_name[0] == '.' || strchr(file_name, '/'))
        return false;

    char *subfolder = memory_format("%.*s", (int)(slash - name), name);
    bool is_inside = is_folder_or_absent(folder, subfolder);
    free(subfolder);
    return is_inside;
}

static enum manifest_kind read_heading(FILE *file)
{
    char line[MAX_LINE_SIZE];
    if (!fgets(line, sizeof line, file))
        return MANIFEST_NONE;

    if (strcmp(line, HEADING) == 0)
        return MANIFEST_KNOWN;
    if (starts_with(line, HEADING_START))
        return MANIFEST_NEWER;
    return MANIFEST_NONE;
}

static void read_entries(FILE *file, int folder, manifest_entries *entries, struct arena *arena)
{
    char line[MAX_LINE_SIZE];
    while (fgets(line, sizeof line, file)) {
        line[strcspn(line, "\n")] = '\0';
        char *checksum_end = NULL;
        uint64_t checksum = strtoull(line, &checksum_end, 16);
        if (*checksum_end != ' ')
            continue;

        const char *name = checksum_end + 1;
        if (!manifest_may_list(folder, name))
            continue;

        struct manifest_entry entry = {.name = arena_text(arena, name), .checksum = checksum};
        array_push(entries, entry);
    }
}

enum manifest_kind manifest_read(int folder, manifest_entries *entries, struct arena *arena)
{
    int descriptor = openat(folder, MANIFEST, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return MANIFEST_NONE;
    FILE *file = memory_checked(fdopen(descriptor, "r"));

    enum manifest_kind kind = read_heading(file);
    if (kind == MANIFEST_KNOWN)
        read_entries(file, folder, entries, arena);

    fclose(file);
    return kind;
}

static void write_entries(const manifest_entries *entries, FILE *file)
{
    for (size_t index = 0; index < entries->count; index++) {
        const struct manifest_entry *entry = &entries->items[index];
        fprintf(file, "%08" PRIx64 " %s\n", entry->checksum, entry->name);
    }
}

void manifest_write(const manifest_entries *kept, const manifest_entries *added, FILE *file)
{
    fputs(HEADING, file);
    write_entries(kept, file);
    write_entries(added, file);
}

bool manifest_checksum(int folder, const char *name, uint64_t *checksum)
{
    // Without O_NONBLOCK, a named pipe in the file's place would make this wait for ever.
    int descriptor = openat(folder, name, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    if (descriptor < 0)
        return false;

    *checksum = 0;
    unsigned char bytes[READ_SIZE];
    ssize_t count = read(descriptor, bytes, sizeof bytes);
    while (count > 0) {
        *checksum = crc32_z(*checksum, bytes, (size_t)count);
        count = read(descriptor, bytes, sizeof bytes);
    }

    close(descriptor);
    return count == 0;
}
