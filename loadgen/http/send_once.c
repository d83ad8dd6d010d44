#include "loadgen/http/send_once.h"

#include <string.h>

#if CURL_AT_LEAST_VERSION(7, 80, 0)

// libcurl's CURLOPT_PREREQFUNCTION.
static int on_connected(void *context, char *address, char *own_address, int port, int own_port)
{
    (void)address;
    (void)own_address;
    (void)port;
    (void)own_port;

    struct send_once *guard = context;
    guard->attempts++;
    if (guard->attempts > 1 && !guard->may_resend)
        return CURL_PREREQFUNC_ABORT;
    return CURL_PREREQFUNC_OK;
}

static void set_callbacks(struct send_once *guard)
{
    curl_easy_setopt(guard->handle, CURLOPT_PREREQFUNCTION, on_connected);
    curl_easy_setopt(guard->handle, CURLOPT_PREREQDATA, guard);
}

// A body that libcurl holds goes out in one packet with the headers.
static void set_body(struct send_once *guard)
{
    curl_easy_setopt(guard->handle, CURLOPT_POSTFIELDS, guard->body.items);
}

bool send_once_has_sent(const struct send_once *guard)
{
    return guard->attempts > 0;
}

#else

// libcurl's CURLOPT_READFUNCTION.
static size_t on_read(char *buffer, size_t always_one, size_t capacity, void *context)
{
    (void)always_one;

    struct send_once *guard = context;
    size_t size = guard->body.count - guard->body_taken;
    if (size > capacity)
        size = capacity;

    memcpy(buffer, guard->body.items + guard->body_taken, size);
    guard->body_taken += size;
    return size;
}

// libcurl's CURLOPT_SEEKFUNCTION, by which it asks to read the body again.
static int on_seek(void *context, curl_off_t offset, int origin)
{
    (void)context;
    (void)offset;
    (void)origin;

    return CURL_SEEKFUNC_FAIL;
}

static void set_callbacks(struct send_once *guard)
{
    curl_easy_setopt(guard->handle, CURLOPT_READFUNCTION, on_read);
    curl_easy_setopt(guard->handle, CURLOPT_READDATA, guard);
    curl_easy_setopt(guard->handle, CURLOPT_SEEKFUNCTION, on_seek);
}

static void set_body(struct send_once *guard)
{
    curl_easy_setopt(guard->handle, CURLOPT_POST, 1L);
}

bool send_once_has_sent(const struct send_once *guard)
{
    long size = 0;
    curl_easy_getinfo(guard->handle, CURLINFO_REQUEST_SIZE, &size);
    return size > 0;
}

#endif

void send_once_attach(struct send_once *guard, CURL *handle)
{
    *guard = (struct send_once){.handle = handle};
    set_callbacks(guard);
}

void send_once_free(struct send_once *guard)
{
    array_free(&guard->body);
}

void send_once_prepare(struct send_once *guard, const char *method, const char *body)
{
    guard->may_resend = strcmp(method, "GET") == 0;
    guard->attempts = 0;
    guard->body.count = 0;
    guard->body_taken = 0;
    curl_easy_setopt(guard->handle, CURLOPT_CUSTOMREQUEST, method);

    // CURLOPT_HTTPGET clears the body of the handle's previous request, and leaves the method.
    if (strcmp(method, "POST") != 0) {
        curl_easy_setopt(guard->handle, CURLOPT_HTTPGET, 1L);
        return;
    }

    bytes_put(&guard->body, body);
    curl_easy_setopt(guard->handle, CURLOPT_POSTFIELDSIZE, (long)guard->body.count);
    set_body(guard);
}

bool send_once_has_refused(CURLcode code)
{
    return code == CURLE_ABORTED_BY_CALLBACK || code == CURLE_SEND_FAIL_REWIND;
}
