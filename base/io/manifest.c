#include "base/io/manifest.h"

#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#include "base/util/memory.h"

#define HEADING "headroom result "
#define FORMAT "1"

bool manifest_may_list(int folder, const char *name)
{
    const char *slash = strchr(name, '/');
    if (!name[0] || name[0] == '.' || !slash)
        return name[0] && name[0] != '.';
    char *parent = memory_format("%.*s", (int)(slash - name), name);
    struct stat status;
    bool is_plain =
        fstatat(folder, parent, &status, AT_SYMLINK_NOFOLLOW) != 0 || S_ISDIR(status.st_mode);
    free(parent);
    return is_plain && slash > name && slash[1] != '.' && !strchr(slash + 1, '/');
}

enum manifest_kind manifest_read(int folder, entry_array *entries, struct arena *arena)
{
    int descriptor = openat(folder, MANIFEST, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return MANIFEST_NONE;
    FILE *file = memory_checked(fdopen(descriptor, "r"));
    char line[512] = "";
    bool is_ours = fgets(line, sizeof line, file) && strstr(line, HEADING) == line;
    bool is_known = is_ours && strcmp(line, HEADING FORMAT "\n") == 0;
    while (is_known && fgets(line, sizeof line, file)) {
        line[strcspn(line, "\n")] = '\0';
        char *name = NULL;
        uint64_t checksum = strtoull(line, &name, 16);
        if (*name == ' ' && manifest_may_list(folder, ++name))
            array_push(entries, (struct entry){arena_text(arena, name), checksum});
    }
    fclose(file);
    return is_known ? MANIFEST_KNOWN : is_ours ? MANIFEST_NEWER : MANIFEST_NONE;
}

static void put_entries(const entry_array *entries, FILE *file)
{
    for (size_t index = 0; index < entries->count; index++)
        fprintf(file, "%08" PRIx64 " %s\n", entries->items[index].checksum,
                entries->items[index].name);
}

void manifest_write(const entry_array *first, const entry_array *second, FILE *file)
{
    fputs(HEADING FORMAT "\n", file);
    put_entries(first, file);
    put_entries(second, file);
}

bool manifest_checksum(int folder, const char *name, uint64_t *checksum)
{
    int descriptor = openat(folder, name, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    if (descriptor < 0)
        return false;
    unsigned char bytes[1 << 16];
    ssize_t count;
    for (*checksum = 0; (count = read(descriptor, bytes, sizeof bytes)) > 0;)
        *checksum = crc32_z(*checksum, bytes, (size_t)count);
    close(descriptor);
    return count == 0;
}
