// Reads when a reservation, a pool's maintenance or a node event holds. Any dates among the keys
// must have become times since the start already; see calendar.h.
#pragma once

#include "base/io/doc.h"
#include "scheduler/reservation.h"

// Reads `at`, and either `for` or `until`. With neither, the window has no end.
bool window_keys_read(struct window *window, const struct doc *map, struct error *error);

// Reads those and `every` into the times of a reservation.
bool window_keys_read_recurring(struct reservation *reservation, const struct doc *map,
                                struct error *error);
