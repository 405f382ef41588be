# shellcheck shell=bash
# Sourced by the scripts, to install what they need and say so.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)

say() {
    printf '%s\n' "$*" >&2
}

# Runs a command, and shows the end of its output only if it fails.
quietly() {
    local output
    output=$("$@" 2>&1 </dev/null) && return
    tail -n 40 <<<"$output" >&2
    return 1
}

# Prints the packages of the given groups of packages.txt that this machine lacks.
missing_packages() {
    local group package program
    while read -r group package program; do
        [[ -n $package && " $* " == *" $group "* ]] || continue
        [[ -n $program ]] && type -P "$program" >/dev/null && continue
        [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed* ]] ||
            echo "$package"
    done <"$root/scripts/setup/packages.txt"
}

# install_packages GROUP...
install_packages() {
    local missing apt=(env DEBIAN_FRONTEND=noninteractive apt-get -o DPkg::Lock::Timeout=120)
    mapfile -t missing < <(missing_packages "$@")
    ((${#missing[@]})) || return 0
    if ! command -v apt-get >/dev/null; then
        say "No apt-get here; assuming that you have the equivalents of: ${missing[*]}"
        return 0
    fi
    if ((EUID != 0)); then
        if ! command -v sudo >/dev/null; then
            say "Packages are missing. As root, run: apt-get install ${missing[*]}"
            return 1
        fi
        apt=(sudo "${apt[@]}")
    fi

    say "Installing with apt-get: ${missing[*]}"
    # One unreachable source fails the update, yet the others may well have what we need.
    "${apt[@]}" -qq update >&2 || true
    if ! quietly "${apt[@]}" install -y --no-install-recommends "${missing[@]}"; then
        say "Could not install: ${missing[*]}"
        return 1
    fi
}

# answer_help MODULE ARGUMENT...: for --help, lets the Python module answer, and installs nothing.
answer_help() {
    [[ " ${*:2} " =~ \ (-h|--help)\  ]] || return 0
    command -v python3 >/dev/null || install_packages demo
    PYTHONPATH=$root/scripts exec python3 -m "$1" --help
}

# Puts the tools of requirements.txt on the PATH, and this folder's packages on Python's.
use_python_tools() {
    local requirements=$root/scripts/setup/requirements.txt key venv
    key=$({ python3 --version && cat "$requirements"; } | sha256sum)
    venv=${KT_CACHE_DIR:-${XDG_CACHE_HOME:-$HOME/.cache}/kt}/venv/${key:0:12}
    mkdir -p "$(dirname "$venv")"
    (
        flock 9
        [[ -e $venv/complete ]] && exit
        say "Installing Python tools into $venv: $(grep -v '^#' "$requirements" | xargs)"
        python3 -m venv --clear "$venv" &&
            "$venv/bin/pip" install --quiet --disable-pip-version-check -r "$requirements" &&
            touch "$venv/complete"
    ) 9>"$venv.lock" || return
    export PATH=$venv/bin:$PATH PYTHONPATH=$root/scripts${PYTHONPATH:+:$PYTHONPATH}
}

# Execs a command without address randomisation: the sanitizers of GCC 13 and clang 17 and older
# cannot start under the wider one of recent kernels. Containers may forbid turning it off.
exec_for_sanitizers() {
    local fixed_addresses=(setarch --addr-no-randomize)
    "${fixed_addresses[@]}" true 2>/dev/null || fixed_addresses=()
    exec "${fixed_addresses[@]}" "$@"
}
