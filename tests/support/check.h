// cmocka, and the assertions that it lacks.
#pragma once

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

// The program has a `fail` of its own.
#undef fail

#define TEST(name) static void name(void **state __attribute__((unused)))

// Unlike cmocka's, this is known to end the test, so the analyzer follows it.
#define give_up(...)                                                                               \
    (print_error(__VA_ARGS__), print_error("\n"), _fail(__FILE__, __LINE__), abort())
#define require(holds, ...) ((holds) ? (void)0 : give_up(__VA_ARGS__))

#define assert_near(got, wanted, tolerance)                                                        \
    require(fabs((double)(got) - (double)(wanted)) <= (tolerance), "%s is %.12g, not %.12g", #got, \
            (double)(got), (double)(wanted))

#define assert_contains(text, part) require(strstr(text, part), "no '%s' in: %s", part, text)
#define assert_lacks(text, part) require(!strstr(text, part), "'%s' in: %s", part, text)
