#!/usr/bin/env bash
# Fetches the libraries for a stage of scripts/test into a folder, unless it has them already.
#
# usage: ports.sh arm64|current-librdkafka FOLDER
set -euo pipefail
# shellcheck source=scripts/setup/install.sh
source "$(dirname "$0")/install.sh"

# Unpacks the arm64 builds of kt's libraries. apt gets a state of its own, in which nothing is
# installed, so this machine's packages and architectures stay as they are.
fetch_arm64() {
    local sysroot=$1 state=$1/apt libraries package link
    mapfile -t libraries < <(awk '$1 == "build" && $2 ~ /-dev$/ { print $2 }' \
        "$root/scripts/setup/packages.txt")
    local apt=(apt-get -o APT::Architecture=arm64 -o APT::Architectures=arm64
        -o "Dir::State=$state" -o "Dir::State::status=$state/status" -o "Dir::Cache=$state"
        -o Debug::NoLocking=true)
    mkdir -p "$state/lists/partial" "$state/archives/partial"
    touch "$state/status"
    # One source without arm64 fails the update, yet the others may well have what we need.
    quietly "${apt[@]}" update || true
    quietly "${apt[@]}" install -y --download-only --no-install-recommends \
        libc6-dev libcmocka-dev "${libraries[@]}"

    mkdir -p "$sysroot/usr/lib"
    ln -s usr/lib "$sysroot/lib"
    for package in "$state"/archives/*.deb; do
        dpkg-deb --fsys-tarfile "$package" | tar -x --keep-directory-symlink -C "$sysroot"
    done
    rm -r "$state"
    # An absolute link would lead out of the folder.
    while IFS= read -r -d '' link; do
        ln -sfnr "$sysroot$(readlink "$link")" "$link"
    done < <(find "$sysroot/usr/lib" -lname '/*' -print0)
}

fetch_current_librdkafka() {
    if ! command -v micromamba >/dev/null; then
        say "Install micromamba, or set KT_LIBRDKAFKA_PREFIX to where a librdkafka is installed."
        return 1
    fi
    quietly micromamba create -y -p "$1" --override-channels -c conda-forge librdkafka
}

port=$1
folder=$2
[[ $port == arm64 ]] && install_packages arm64
[[ -e $folder/complete ]] && exit
say "Fetching the libraries for $port into $folder"
rm -rf "$folder"
"fetch_${port//-/_}" "$folder"
touch "$folder/complete"
