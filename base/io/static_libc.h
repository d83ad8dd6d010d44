// What the static program calls in place of the C library's functions of these names;
// scripts/cmake/static.cmake has the linker exchange them.
//
// glibc's own load modules from the machine: one for each encoding, and one for each source of user
// accounts, such as LDAP. In a static program, a module of another glibc is not found, or crashes.
// These run the machine's `iconv` and `getent` instead, which fit its modules.
#pragma once

#include <grp.h>
#include <iconv.h>
#include <pwd.h>

// They convert only to UTF-8, and only a whole text in one call. UTF-8, UTF-16 and UTF-32 need no
// other program if the name gives the byte order.
iconv_t static_iconv_open(const char *to, const char *from);
size_t static_iconv(iconv_t converter, char **in, size_t *in_left, char **out, size_t *out_left);
int static_iconv_close(iconv_t converter);

// The result holds until the next call. It is NULL on a machine without `getent`.
struct passwd *static_getpwuid(uid_t id);
struct group *static_getgrgid(gid_t id);
