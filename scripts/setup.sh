# What the other scripts share: installing packages and building. Source it.
# shellcheck shell=bash

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
# shellcheck source=scripts/packaging/unpack.sh
source "$root/scripts/packaging/unpack.sh"

packages=(gcc libc6-dev make cmake pkg-config
    libgsl-dev libyaml-dev libjansson-dev libyajl-dev libcsv-dev zlib1g-dev liblua5.4-dev gnuplot-nox
    libmicrohttpd-dev libwslay-dev libsqlite3-dev nettle-dev libcurl4-openssl-dev ca-certificates
    tzdata)

# Asking sudo for a password, when the user may not use it, is reported to the administrators.
may_use_sudo() {
    command -v sudo >/dev/null || return 1
    [[ " $(id -Gn) " =~ \ (sudo|admin|wheel)\  ]] || sudo -n true 2>/dev/null
}

# install_packages SUDO PACKAGE... SUDO is `sudo`, or empty for root.
install_packages() {
    echo "Installing with ${1:+sudo }apt-get: ${*:2}" >&2
    # One source that is out of date must not stop the others from serving.
    ${1:+sudo} apt-get update -qq || true
    ${1:+sudo} env DEBIAN_FRONTEND=noninteractive \
        apt-get install -qq -y --no-install-recommends "${@:2}" >/dev/null
}

# Installs whichever of these Debian packages are missing; or without root, unpacks them.
need_packages() {
    if ! command -v dpkg-query >/dev/null || ! command -v apt-get >/dev/null; then
        echo "This system has no apt. docs/install.md says how to get the counterparts of: $*" >&2
        return
    fi

    local package missing=()
    for package in "$@"; do
        [ "$(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null)" = installed ] ||
            is_unpacked "$package" || missing+=("$package")
    done

    use_unpacked
    [ ${#missing[@]} -gt 0 ] || return 0

    if [ "$(id -u)" = 0 ]; then
        install_packages '' "${missing[@]}"
    elif may_use_sudo; then
        install_packages sudo "${missing[@]}"
    elif [[ " ${missing[*]} " =~ \ (gcc|libc6-dev)\  ]]; then
        echo "Only root can install a compiler. Ask for gcc and libc6-dev, or use the static" \
            "program (docs/install.md)." >&2
        return 3
    else
        unpack_packages "${missing[@]}"
        use_unpacked
    fi
}

# build FOLDER TARGET [CMAKE OPTIONS]. Of the build's output it prints the commands that are left
# out, or all if it fails.
build() {
    local folder=$1 target=$2 log
    shift 2
    need_packages "${packages[@]}"
    echo "Building $target in $folder/" >&2
    if ! log=$(cmake -S "$root" -B "$root/$folder" "$@" 2>&1 &&
        cmake --build "$root/$folder" --target "$target" --parallel "$(nproc)" 2>&1); then
        grep -vE '^\[ *[0-9]+%\]' <<<"$log" >&2
        return 1
    fi
    sed -n 's/^-- \(Leaving out\)/\1/p' <<<"$log" | sort -u >&2
}
