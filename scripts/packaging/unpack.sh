# Debian's and Ubuntu's packages for a user without root: apt downloads them, and they are unpacked
# under the home folder, in $unpacked. scripts/setup.sh sources this.
# shellcheck shell=bash

# A home folder may be shared by machines of several releases.
system=$(sed -n 's/^VERSION_CODENAME=//p' /etc/os-release 2>/dev/null || true)-$(uname -m)
unpacked=${XDG_DATA_HOME:-${HOME:-}/.local/share}/headroom/$system
multiarch=$(uname -m)-linux-gnu

is_unpacked() {
    grep -qsxF "$1" "$unpacked/packages"
}

# download_packages FOLDER PACKAGE... puts them, and what they need that is not installed, in
# FOLDER/archives. The machine's own package lists may be old, and only root can renew those.
download_packages() {
    local apt=(apt-get -qq -o "Dir::State::Lists=$1/lists" -o "Dir::Cache=$1" -o Debug::NoLocking=1)
    mkdir -p "$1"/{lists,archives}/partial
    "${apt[@]}" update 2>"$1/complaints" || cat "$1/complaints" >&2
    "${apt[@]}" install -y --download-only --no-install-recommends "${@:2}" >/dev/null
}

# The packages expect to be at /. This points their pkg-config files and links to where things are.
relocate_packages() {
    local libraries=$unpacked/usr/lib/$multiarch link name
    find "$unpacked" -name '*.pc' -type f -exec sed -i -E "s#(=|-[IL])/usr#\1$unpacked/usr#g" {} +

    for link in "$libraries"/*.so; do
        [ -L "$link" ] || continue
        name=$(basename "$(readlink "$link")")
        if [ -e "$libraries/$name" ]; then
            ln -sf "$name" "$link"
        elif [ -e "/lib/$multiarch/$name" ]; then
            ln -sf "/lib/$multiarch/$name" "$link"
        fi
    done

    # The program runs gnuplot, also when none of these scripts has set the environment.
    if [ -e "$unpacked/usr/bin/gnuplot-nox" ]; then
        printf '#!/bin/bash\nLD_LIBRARY_PATH=%q exec %q "$@"\n' "$libraries" "$unpacked/usr/bin/gnuplot-nox" \
            >"$unpacked/usr/bin/gnuplot"
        chmod +x "$unpacked/usr/bin/gnuplot"
    fi
}

unpack_packages() {
    local downloads=$unpacked/downloads archive
    echo "Without root, unpacking in $unpacked: $*" >&2
    mkdir -p "$unpacked/usr/lib"
    ln -sfn usr/lib "$unpacked/lib"
    download_packages "$downloads" "$@"

    # A newer C library would not fit the machine's loader.
    rm -f "$downloads"/archives/libc6_*
    for archive in "$downloads"/archives/*.deb; do
        dpkg-deb --fsys-tarfile "$archive" | tar -C "$unpacked" --keep-directory-symlink -x
    done
    rm -r "$downloads"

    relocate_packages
    printf '%s\n' "$@" >>"$unpacked/packages"
}

# Lets the build find what has been unpacked.
use_unpacked() {
    [[ -e $unpacked/packages && $PATH != "$unpacked"/* ]] || return 0
    export PATH=$unpacked/usr/bin:$PATH
    export LD_LIBRARY_PATH=$unpacked/usr/lib/$multiarch${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}
    export CMAKE_PREFIX_PATH=$unpacked/usr${CMAKE_PREFIX_PATH:+:$CMAKE_PREFIX_PATH}
    export CFLAGS="-isystem $unpacked/usr/include -isystem $unpacked/usr/include/$multiarch ${CFLAGS:-}"
    # The program's search path must also hold for the libraries of its libraries.
    export LDFLAGS="-Wl,--disable-new-dtags ${LDFLAGS:-}"
}
