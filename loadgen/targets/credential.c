#include "loadgen/targets/credential.h"

#include "base/util/clock.h"

// A credential is renewed this long before it expires, or halfway there if that is later. A plugin
// may hand out the same token again until it has nearly expired.
#define RENEWAL_MARGIN MINUTE
#define MIN_RENEWAL_GAP SECOND

// How often a renewal that is under way is looked at.
#define RENEWAL_POLL_INTERVAL (SECOND / 50)

// After a renewal has not helped, as when access was withdrawn, the next must not stall the test.
enum { GAP_PER_RENEWAL_TIME = 10 };

static bool is_secret(const struct target *target, const char *text)
{
    for (size_t index = 0; index < target->secrets.count; index++)
        if (strcmp(target->secrets.items[index], text) == 0)
            return true;
    return false;
}

void credential_adopt(struct target *target)
{
    const struct kube_credential *credential = &target->kubeconfig.credential;
    target->token = credential->token;
    target->http.bearer_token = credential->token;
    target->http.certificate_pem = credential->certificate_pem;
    target->http.key_pem = credential->key_pem;
    if (credential->token && *credential->token && !is_secret(target, credential->token))
        array_push(&target->secrets, credential->token);

    target->renewal.last = clock_now(CLOCK_REALTIME);
    target->renewal.is_refused = false;
}

static int64_t renewal_time(const struct target *target)
{
    const struct credential_renewal *renewal = &target->renewal;
    int64_t soonest =
        renewal->last + max_i64(MIN_RENEWAL_GAP, GAP_PER_RENEWAL_TIME * renewal->took);
    if (renewal->is_refused)
        return soonest;

    int64_t expires = target->kubeconfig.credential.expires;
    if (expires == NEVER)
        return NEVER;

    int64_t margin = min_i64(RENEWAL_MARGIN, (expires - renewal->last) / 2);
    return max_i64(expires - margin, soonest);
}

// While the present credential is still good, the test goes on with it. Nor does it stand still for
// a source that has just failed.
static bool can_go_on_meanwhile(const struct target *target, int64_t now)
{
    if (target->renewal.has_failed)
        return true;
    return !target->renewal.is_refused && now < target->kubeconfig.credential.expires;
}

static void finish_renewal(struct target *target, struct http_client *client,
                           struct warnings *warnings)
{
    int64_t began = clock_now(CLOCK_REALTIME);
    struct error error;
    target->renewal.has_failed = !kubeconfig_renew(&target->kubeconfig, &error);
    if (target->renewal.has_failed)
        warn(warnings, "the credential could not be renewed: %s", error.text);

    credential_adopt(target);
    target->renewal.took = target->renewal.last - began;
    http_client_reload_credential(client);
}

int64_t credential_renew_if_due(struct target *target, struct http_client *client,
                                struct warnings *warnings)
{
    if (!target->kubeconfig.is_renewable)
        return NEVER;

    int64_t now = clock_now(CLOCK_REALTIME);
    if (now >= renewal_time(target)) {
        kubeconfig_begin_renewal(&target->kubeconfig);
        if (!kubeconfig_renewal_is_ready(&target->kubeconfig) && can_go_on_meanwhile(target, now))
            return RENEWAL_POLL_INTERVAL;
        finish_renewal(target, client, warnings);
    }

    int64_t next = renewal_time(target);
    if (next == NEVER)
        return NEVER;
    return next - clock_now(CLOCK_REALTIME);
}
