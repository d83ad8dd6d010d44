// Keeps libcurl from sending a request twice. When a reused connection dies unanswered, libcurl
// sends the request again on another. The head may have acted on the first, and would then be
// blamed for a duplicate job.
//
// libcurl can be stopped from that since 7.80. An older one can only be refused a second copy of
// the body. So it never repeats a submit, but may repeat a stop or a delete, which have no body.
#pragma once

#include <curl/curl.h>
#include <stdbool.h>

#include "base/util/bytes.h"

// It belongs to one handle, and serves one request after another.
struct send_once {
    CURL *handle;
    bool may_resend; // the request changes nothing on the head
    int attempts;    // how often libcurl has had a connection to send it on
    byte_array body;
    size_t body_taken; // how many of its bytes libcurl has read
};

// The handle keeps a pointer to the guard.
void send_once_attach(struct send_once *guard, CURL *handle);
void send_once_free(struct send_once *guard);

// Gives the handle the method and the body of its next request. Only a POST has a body, which is
// copied. Only a GET may be sent again.
void send_once_prepare(struct send_once *guard, const char *method, const char *body);

// Whether the request may have reached the server.
bool send_once_has_sent(const struct send_once *guard);

// Whether a transfer ended with this code because it was kept from being sent again.
bool send_once_has_refused(CURLcode code);
