// Says what it cost that jobs which work together were started one by one.
#pragma once

#include "sim/engine/replication.h"

void peer_waits_warn(const struct replication *run, struct warnings *warnings);
