// Checks on the parts of a credential, whether a kubeconfig holds them or a plugin wrote them.
#pragma once

#include <stdbool.h>
#include <string.h>

// Anything else could end the Authorization header early, and start another.
static inline bool is_sendable_token(const char *token)
{
    for (const char *next = token; *next; next++)
        if (*next <= ' ' || *next > '~')
            return false;
    return *token != '\0';
}

static inline bool is_pem_certificate(const char *text)
{
    return strstr(text, "-----BEGIN CERTIFICATE-----") != NULL;
}

// The TLS library would ask at the terminal for the pass phrase of an encrypted key.
static inline bool is_plain_pem_key(const char *text)
{
    bool is_encrypted = strstr(text, "BEGIN ENCRYPTED") || strstr(text, "Proc-Type: 4,ENCRYPTED");
    return strstr(text, "PRIVATE KEY-----") && !is_encrypted;
}
