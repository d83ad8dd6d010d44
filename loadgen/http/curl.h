// libcurl, loaded when it is first needed. Linked in, it and its thirty libraries would add 7 ms to
// the start of every command: half of what simulating a year's log takes.
#pragma once

#include <curl/curl.h>

#include "base/util/error.h"

// clang-format off
#define CURL_FUNCTIONS(EACH) \
    EACH(global_init) EACH(global_cleanup) EACH(version_info) \
    EACH(easy_init) EACH(easy_cleanup) EACH(easy_setopt) EACH(easy_getinfo) EACH(easy_strerror) \
    EACH(multi_init) EACH(multi_cleanup) EACH(multi_setopt) EACH(multi_add_handle) \
    EACH(multi_remove_handle) EACH(multi_socket_action) EACH(multi_info_read) \
    EACH(slist_append) EACH(slist_free_all)
// clang-format on

// curl.easy_init is curl_easy_init, and so on.
struct curl {
// NOLINTNEXTLINE(bugprone-macro-parentheses): a member's name takes none
#define DECLARE(name) __typeof__(curl_##name) *name;
    CURL_FUNCTIONS(DECLARE)
#undef DECLARE
};

bool curl_load(struct curl *curl, struct error *error);
