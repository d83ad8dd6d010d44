#include "sim/capture/login_node.h"

#include <limits.h>
#include <pwd.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/io/text.h"
#include "base/util/format.h"
#include "base/util/time_zone.h"

#define ZONES_FOLDER "zoneinfo/"
#define ZONES_PATH "/usr/share/" ZONES_FOLDER

static const char *if_known(const char *zone)
{
    return time_zone_find(zone) ? zone : NULL;
}

static const char *zone_of_link(struct arena *arena)
{
    char target[PATH_MAX] = "";
    if (readlink("/etc/localtime", target, sizeof target - 1) < 0)
        return NULL;

    const char *folder = strstr(target, ZONES_FOLDER);
    return folder ? if_known(arena_text(arena, folder + strlen(ZONES_FOLDER))) : NULL;
}

static const char *zone_of_file(struct arena *arena)
{
    struct text text;
    struct error ignored;
    if (!text_load(&text, "/etc/timezone", NULL, &ignored))
        return NULL;

    const char *zone = arena_copy(arena, text.bytes, strcspn(text.bytes, " \n"));
    text_free(&text);
    return if_known(zone);
}

static bool have_same_bytes(FILE *copy, const char *path)
{
    FILE *file = fopen(path, "rb");
    if (!file)
        return false;

    rewind(copy);
    int byte = 0;
    bool is_same = true;
    while (is_same && byte != EOF) {
        byte = getc(file);
        is_same = byte == getc(copy);
    }
    fclose(file);
    return is_same;
}

// The table has a zone's name in the third column.
static const char *find_in_zone_table(FILE *copy, struct arena *arena)
{
    struct text table;
    struct error ignored;
    if (!text_load(&table, ZONES_PATH "zone.tab", NULL, &ignored))
        return NULL;

    const char *zone = NULL;
    for (char *rest = table.bytes; rest && !zone;) {
        char *line = strsep(&rest, "\n");
        strsep(&line, "\t");
        strsep(&line, "\t");
        const char *name = strsep(&line, "\t");
        if (name && have_same_bytes(copy, phrase_of(ZONES_PATH "%.64s", name).text))
            zone = arena_text(arena, name);
    }
    text_free(&table);
    return zone;
}

const char *login_node_zone_of_copy(const char *path, struct arena *arena)
{
    FILE *copy = fopen(path, "rb");
    if (!copy)
        return NULL;

    const char *zone = find_in_zone_table(copy, arena);
    fclose(copy);
    return zone;
}

// /etc/timezone comes last, as nothing keeps it true when /etc/localtime is replaced.
const char *login_node_zone(struct arena *arena)
{
    const char *zone = zone_of_link(arena);
    if (!zone)
        zone = login_node_zone_of_copy("/etc/localtime", arena);
    return zone ? zone : zone_of_file(arena);
}

const char *login_node_user(struct arena *arena)
{
    const struct passwd *entry = getpwuid(geteuid());
    if (!entry)
        return arena_format(arena, "%u", (unsigned)geteuid());
    return arena_text(arena, entry->pw_name);
}
