#include "loadgen/http/pools.h"

#include "base/util/clock.h"
#include "base/util/memory.h"

#define MILLISECOND (SECOND / 1000)

enum {
    REQUESTS_PER_POOL = 16,
    DESCRIPTORS_PER_POOL = 2, // libcurl's own
};

static bool needs_single_pool(const struct pools *pools)
{
    return pools->shares_connections || pools->max_idle_connections > 0;
}

// libcurl's CURLMOPT_TIMERFUNCTION.
static int on_deadline_change(CURLM *multi, long milliseconds, void *context)
{
    (void)multi;

    struct connection_pool *pool = context;
    if (milliseconds < 0)
        pool->deadline = NEVER;
    else
        pool->deadline = clock_now(CLOCK_MONOTONIC) + milliseconds * MILLISECOND;
    return 0;
}

static struct connection_pool *pool_create(struct pools *pools)
{
    struct connection_pool *pool = memory_zeroed(1, sizeof *pool);
    pool->owner = pools;
    pool->multi = memory_checked(curl_multi_init());
    pool->deadline = NEVER;

    long max_idle = REQUESTS_PER_POOL;
    if (pools->max_idle_connections > 0)
        max_idle = (long)pools->max_idle_connections;
    curl_multi_setopt(pool->multi, CURLMOPT_MAXCONNECTS, max_idle);
    curl_multi_setopt(pool->multi, CURLMOPT_SOCKETFUNCTION, pools->on_socket_change);
    curl_multi_setopt(pool->multi, CURLMOPT_SOCKETDATA, pool);
    curl_multi_setopt(pool->multi, CURLMOPT_TIMERFUNCTION, on_deadline_change);
    curl_multi_setopt(pool->multi, CURLMOPT_TIMERDATA, pool);
    return pool;
}

static void destroy_last_pool(struct pools *pools)
{
    struct connection_pool *pool = array_pop(&pools->list);
    curl_multi_cleanup(pool->multi);
    free(pool);
}

void pools_free(struct pools *pools)
{
    while (pools->list.count > 0)
        destroy_last_pool(pools);
    array_free(&pools->list);
}

int64_t pools_max_connections(const struct pools *pools, int64_t descriptors)
{
    if (needs_single_pool(pools))
        return descriptors;
    return descriptors * REQUESTS_PER_POOL / (REQUESTS_PER_POOL + DESCRIPTORS_PER_POOL);
}

static struct connection_pool *pool_with_room(struct pools *pools)
{
    for (size_t index = 0; index < pools->list.count; index++) {
        struct connection_pool *pool = pools->list.items[index];
        if (pool->requests < REQUESTS_PER_POOL || needs_single_pool(pools))
            return pool;
    }

    struct connection_pool *pool = pool_create(pools);
    array_push(&pools->list, pool);
    return pool;
}

void pool_serve_socket(struct connection_pool *pool, curl_socket_t socket, int ready)
{
    int running;
    curl_multi_socket_action(pool->multi, socket, ready, &running);
    pool->may_have_ended = true;
}

static void serve_timer(struct connection_pool *pool)
{
    // libcurl names a new deadline during the call, if it has one.
    pool->deadline = NEVER;
    pool_serve_socket(pool, CURL_SOCKET_TIMEOUT, 0);
}

struct connection_pool *pools_start(struct pools *pools, CURL *handle)
{
    struct connection_pool *pool = pool_with_room(pools);
    CURLMcode added = curl_multi_add_handle(pool->multi, handle);
    INVARIANT(added == CURLM_OK);

    pool->requests++;
    serve_timer(pool);
    return pool;
}

void pool_remove(struct connection_pool *pool, CURL *handle)
{
    curl_multi_remove_handle(pool->multi, handle);
    pool->requests--;
    if (pool->requests == 0)
        pool->idle_since = clock_now(CLOCK_MONOTONIC);
}

int64_t pools_next_deadline(const struct pools *pools)
{
    int64_t deadline = NEVER;
    for (size_t index = 0; index < pools->list.count; index++)
        deadline = min_i64(deadline, pools->list.items[index]->deadline);
    return deadline;
}

// Its connections are too old to be used again, and the head should not have to keep them.
static bool has_expired(const struct connection_pool *pool, int64_t now)
{
    return pool->requests == 0 && now - pool->idle_since > MAX_IDLE_SECONDS * SECOND;
}

void pools_serve_timers(struct pools *pools, int64_t now)
{
    for (size_t index = 0; index < pools->list.count; index++)
        if (pools->list.items[index]->deadline <= now)
            serve_timer(pools->list.items[index]);

    while (pools->list.count > 1 && has_expired(array_last(&pools->list), now))
        destroy_last_pool(pools);
}

const CURLMsg *pools_next_ended(struct pools *pools)
{
    for (size_t index = 0; index < pools->list.count; index++) {
        struct connection_pool *pool = pools->list.items[index];
        if (!pool->may_have_ended)
            continue;

        int remaining;
        const CURLMsg *message = curl_multi_info_read(pool->multi, &remaining);
        if (message)
            return message;
        pool->may_have_ended = false;
    }
    return NULL;
}
