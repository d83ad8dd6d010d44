#include "loadgen/run/expiry.h"

#include <math.h>
#include <string.h>

#include "base/util/clock.h"

// Clean-up after a long test takes longer, so it gets one part in so many of the token's time.
enum { CLEANUP_SHARE = 10 };

// Up to the first character that is not of base64url.
static void decode(const char *text, byte_array *bytes)
{
    static const char DIGITS[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_";
    size_t length = strspn(text, DIGITS);
    uint32_t bits = 0;
    int bit_count = 0;
    for (size_t index = 0; index < length; index++) {
        bits = (bits & 0xff) << 6 | (uint32_t)(strchr(DIGITS, text[index]) - DIGITS);
        bit_count += 6;
        if (bit_count >= 8) {
            bit_count -= 8;
            char byte = (char)(bits >> bit_count & 0xff);
            bytes_append(bytes, &byte, 1);
        }
    }
}

// A token is a header, claims and a signature, joined by dots. The claims are not encrypted.
int64_t expiry_of_token(const char *token)
{
    const char *dot = strchr(token, '.');
    if (!dot || !strchr(dot + 1, '.'))
        return NEVER;
    byte_array claims = {0};
    bytes_put(&claims, "");
    decode(dot + 1, &claims);
    struct span expiry =
        skim_member((struct span){claims.items, claims.items + claims.count}, "exp");
    int64_t seconds = skim_number(expiry, NEVER);
    array_free(&claims);
    return seconds < NEVER / SECOND ? seconds * SECOND : NEVER;
}

// A token may come in a --header too.
static int64_t first_expiry(const struct target *target)
{
    int64_t first = NEVER;
    for (size_t index = 0; index < target->secrets.count; index++)
        first = min_i64(first, expiry_of_token(target->secrets.items[index]));
    return first;
}

static bool advise(const struct target *target, int64_t needed, struct error *error)
{
    double lifespan = fmax(7200, ceil(2 * in_seconds(needed)));
    if (target->api == &SLURM_API)
        error_append(error, "; get another with `export $(scontrol token lifespan=%.0f)`",
                     lifespan);
    else
        error_append(error, "; get one that lasts %s", human_duration(lifespan).text);
    return false;
}

bool expiry_bound_test(const struct target *target, int64_t start, int64_t length,
                       struct conduct *conduct, struct error *error)
{
    int64_t expiry = first_expiry(target);
    if (expiry == NEVER)
        return true;
    int64_t now = clock_of(CLOCK_REALTIME);
    int64_t cleanup = max_i64(target->access.timeout, (expiry - start) / CLEANUP_SHARE);
    int64_t needed = max_i64(start - now, 0) + length + cleanup;
    if (expiry <= now) {
        error_write(error, true, "the token expired %s ago",
                    human_duration(in_seconds(now - expiry)).text);
        return advise(target, needed, error);
    }
    if (now + needed > expiry) {
        error_write(error, false,
                    "the token expires in %s, but the test and its clean-up need at least %s, and "
                    "would leave jobs behind",
                    human_duration(in_seconds(expiry - now)).text,
                    human_duration(in_seconds(needed)).text);
        return advise(target, needed, error);
    }
    conduct->max_time = min_i64(conduct->max_time, expiry - start - cleanup);
    return true;
}
