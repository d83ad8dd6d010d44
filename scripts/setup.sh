# What the other scripts share: installing packages and building. Source it.
# shellcheck shell=bash

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)

packages=(gcc libc6-dev make cmake pkg-config
    libgsl-dev libyaml-dev libjansson-dev libyajl-dev libcsv-dev zlib1g-dev liblua5.4-dev gnuplot-nox
    libmicrohttpd-dev libwslay-dev libsqlite3-dev nettle-dev libcurl4-openssl-dev ca-certificates
    tzdata)

# Installs whichever of these Debian packages are missing.
need_packages() {
    if ! command -v dpkg-query >/dev/null || ! command -v apt-get >/dev/null; then
        echo "This is not Debian. Install your system's counterparts of: $*" >&2
        return
    fi
    local package missing=() as_root=()
    for package in "$@"; do
        [ "$(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null)" = installed ] ||
            missing+=("$package")
    done
    [ ${#missing[@]} -gt 0 ] || return 0
    [ "$(id -u)" = 0 ] || as_root=(sudo)
    echo "Installing with ${as_root[*]:+sudo }apt-get: ${missing[*]}" >&2
    if [ ${#as_root[@]} -gt 0 ] && ! command -v sudo >/dev/null; then
        echo "There is no sudo here. Ask an administrator to install them." >&2
        return 3
    fi
    # One source that is out of date must not stop the others from serving.
    "${as_root[@]}" apt-get update -qq || true
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
        apt-get install -qq -y --no-install-recommends "${missing[@]}" >/dev/null
}

# build FOLDER TARGET [CMAKE OPTIONS]. It prints the build's output only if that fails.
build() {
    local folder=$1 target=$2 log
    shift 2
    need_packages "${packages[@]}"
    echo "Building $target in $folder/" >&2
    if ! log=$(cmake -S "$root" -B "$root/$folder" "$@" 2>&1 &&
        cmake --build "$root/$folder" --target "$target" --parallel "$(nproc)" 2>&1); then
        echo "$log" >&2
        return 1
    fi
}
