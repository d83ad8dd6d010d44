// The static program's look-ups of users and groups.
#include <stdio.h>

#include "base/io/child.h"
#include "base/io/static_libc.h"
#include "base/util/format.h"
#include "base/util/memory.h"

// The entry, as its line in /etc/passwd or /etc/group would be. It is empty if there is none.
static FILE *open_entry(const char *database, unsigned id)
{
    struct phrase key = phrase_of("%u", id);
    const char *words[] = {"getent", database, key.text, NULL};
    struct child getent = child_run(words, NULL);

    FILE *entry = memory_checked(fmemopen(NULL, getent.out_size + 1, "w+"));
    fputs(getent.out, entry);
    rewind(entry);
    child_free(&getent);
    return entry;
}

struct passwd *static_getpwuid(uid_t id)
{
    FILE *entry = open_entry("passwd", id);
    struct passwd *user = fgetpwent(entry);
    fclose(entry);
    return user;
}

struct group *static_getgrgid(gid_t id)
{
    FILE *entry = open_entry("group", id);
    struct group *group = fgetgrent(entry);
    fclose(entry);
    return group;
}
