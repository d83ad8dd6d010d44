#include "loadgen/run/token_expiry.h"

#include <math.h>
#include <nettle/base64.h>

#include "base/util/clock.h"
#include "base/util/memory.h"

enum {
    // A long test needs a long clean-up, so that gets this fraction of the token's time.
    CLEANUP_TIME_DIVISOR = 10,

    MIN_ADVISED_LIFESPAN_SECONDS = 7200,
};

// A JSON Web Token is a header, claims and a signature, each in base64url and joined by dots. The
// claims are not encrypted.
int64_t token_expiry_of(const char *token)
{
    const char *first_dot = strchr(token, '.');
    if (!first_dot)
        return NEVER;
    const char *encoded = first_dot + 1;
    size_t encoded_size = strcspn(encoded, ".");
    if (encoded[encoded_size] != '.')
        return NEVER;

    // Tokens leave out base64's padding, which is all that base64_decode_final would check.
    struct base64_decode_ctx decoder;
    base64url_decode_init(&decoder);
    size_t size = BASE64_DECODE_LENGTH(encoded_size);
    char *claims = memory_zeroed(size + 1, 1);
    if (!base64_decode_update(&decoder, &size, (uint8_t *)claims, encoded_size, encoded))
        size = 0;

    struct span expiry = skim_member((struct span){.start = claims, .end = claims + size}, "exp");
    int64_t seconds = skim_number(expiry, NEVER);
    free(claims);

    if (seconds >= NEVER / SECOND)
        return NEVER;
    return seconds * SECOND;
}

// A token may have come in a --header too, so every secret is tried.
static int64_t earliest_expiry(const struct target *target)
{
    const struct kubeconfig *kubeconfig = &target->kubeconfig;
    int64_t earliest = NEVER;
    if (kubeconfig->server && !kubeconfig->is_renewable)
        earliest = kubeconfig->credential.expires;

    for (size_t index = 0; index < target->secrets.count; index++) {
        const char *secret = target->secrets.items[index];
        bool will_be_renewed = kubeconfig->is_renewable && secret == target->token;
        if (!will_be_renewed)
            earliest = min_i64(earliest, token_expiry_of(secret));
    }
    return earliest;
}

static void append_advice(const struct target *target, int64_t needed, struct error *error)
{
    double lifespan = fmax(MIN_ADVISED_LIFESPAN_SECONDS, ceil(2 * in_seconds(needed)));
    if (target->api->token_command)
        error_append(error, "; get another with `%s`", target->api->token_command(lifespan).text);
    else
        error_append(error, "; get one that lasts %s", human_duration(lifespan).text);
}

bool token_expiry_limit_test(const struct target *target, int64_t start, int64_t duration,
                             struct load_config *config, struct error *error)
{
    int64_t expiry = earliest_expiry(target);
    if (expiry == NEVER)
        return true;

    int64_t now = clock_now(CLOCK_REALTIME);
    int64_t cleanup_time = max_i64(target->http.timeout, (expiry - start) / CLEANUP_TIME_DIVISOR);
    int64_t needed = max_i64(start - now, 0) + duration + cleanup_time;
    if (now + needed <= expiry) {
        config->max_time = min_i64(config->max_time, expiry - start - cleanup_time);
        return true;
    }

    if (expiry <= now)
        error_write(error, true, "the token expired %s ago",
                    human_duration(in_seconds(now - expiry)).text);
    else
        error_write(error, false,
                    "the token expires in %s, but the test and its clean-up need at least %s, and "
                    "would leave jobs behind",
                    human_duration(in_seconds(expiry - now)).text,
                    human_duration(in_seconds(needed)).text);
    append_advice(target, needed, error);
    return false;
}
