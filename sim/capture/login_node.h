// What a capture learns from the machine that it runs on.
#pragma once

#include "base/util/arena.h"

// The name of the machine's own time zone, whatever the user's TZ; or NULL if it has none.
const char *login_node_zone(struct arena *arena);

// The name of the zone of whose file this one is a copy; or NULL.
const char *login_node_zone_of_copy(const char *path, struct arena *arena);

// The name of the user who runs this program, or else the uid.
const char *login_node_user(struct arena *arena);
