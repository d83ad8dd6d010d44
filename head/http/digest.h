// Ends a hash of Nettle's, whose digest functions took a size before its version 4.
#pragma once

#include <nettle/version.h>

// `algorithm` is such as sha1, and `size` is that of its whole digest.
#if NETTLE_VERSION_MAJOR >= 4
#define DIGEST_FINISH(algorithm, hash, size, digest) algorithm##_digest(hash, digest)
#else
#define DIGEST_FINISH(algorithm, hash, size, digest) algorithm##_digest(hash, size, digest)
#endif
