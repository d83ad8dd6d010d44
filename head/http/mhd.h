// libmicrohttpd, loaded when a server is first made. Linked in, it and the TLS library that it
// brings would add 3 ms to the start of every command.
#pragma once

#include <microhttpd.h>

#include "base/util/error.h"

// clang-format off
#define MHD_FUNCTIONS(EACH) \
    EACH(start_daemon) EACH(stop_daemon) EACH(get_daemon_info) EACH(run) EACH(get_timeout) \
    EACH(get_connection_info) EACH(get_connection_values) EACH(lookup_connection_value) \
    EACH(set_connection_option) EACH(suspend_connection) EACH(resume_connection) \
    EACH(create_response_from_buffer) EACH(create_response_from_callback) \
    EACH(create_response_for_upgrade) EACH(add_response_header) EACH(queue_response) \
    EACH(destroy_response) EACH(upgrade_action)
// clang-format on

// mhd.run is MHD_run, and so on.
extern struct mhd {
// NOLINTNEXTLINE(bugprone-macro-parentheses): a member's name takes none
#define DECLARE(name) __typeof__(MHD_##name) *name;
    MHD_FUNCTIONS(DECLARE)
#undef DECLARE
} mhd;

bool mhd_load(struct error *error);
