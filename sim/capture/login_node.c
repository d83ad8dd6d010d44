#include "sim/capture/login_node.h"

#include <limits.h>
#include <pwd.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/io/text.h"
#include "base/util/time_zone.h"

#define ZONES_FOLDER "zoneinfo/"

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

const char *login_node_zone(struct arena *arena)
{
    const char *zone = zone_of_link(arena);
    return zone ? zone : zone_of_file(arena);
}

const char *login_node_user(struct arena *arena)
{
    const struct passwd *entry = getpwuid(geteuid());
    if (!entry)
        return arena_format(arena, "%u", (unsigned)geteuid());
    return arena_text(arena, entry->pw_name);
}
