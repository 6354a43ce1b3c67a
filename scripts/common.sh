# shellcheck shell=bash
# What the scripts share: where the checkout is, and how tools get installed.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
# shellcheck disable=SC2034 # for the scripts that source this
deps=$root/.deps

die() {
    echo "${0##*/}: $*" >&2
    exit 1
}

# Prints the comment at the top of the running script, and exits with the given status.
usage() {
    sed -n '2,/^[^#]/s/^# \?//p' "$0"
    exit "$1"
}

has_commands() {
    local name
    for name in "$@"; do
        command -v "$name" >/dev/null || return
    done
}

# For --no-install. It holds for the scripts that this one runs, too.
forbid_installs() {
    export SCRIPTS_INSTALL=no
}

may_install() {
    [[ ${SCRIPTS_INSTALL:-} != no ]]
}

# sudo may ask for a password, if there is a terminal to ask on.
can_use_apt() {
    may_install && has_commands apt-get && { ((EUID == 0)) || { has_commands sudo && sudo true; }; }
}

run_apt() {
    local as_root=()
    ((EUID == 0)) || as_root=(sudo)
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=300 "$@"
}

update_package_lists() {
    run_apt update >&2 || echo "Going on with the package lists as they are" >&2
}

apt_install() {
    echo "Installing $*" >&2
    run_apt install -y --no-install-recommends "$@" >/dev/null
}

# debian_packages NAME...  For the developers' tools: installs those that are missing, or names them all. On other
# systems it does nothing. What users need is in needs.sh.
debian_packages() {
    has_commands apt-get || return 0
    local name missing=()
    for name in "$@"; do
        [[ $(dpkg-query -W -f '${db:Status-Status}' "$name" 2>/dev/null) == installed* ]] || missing+=("$name")
    done
    ((${#missing[@]})) || return 0
    can_use_apt || die "as root, run: apt-get install ${missing[*]}"
    update_package_lists
    apt_install "${missing[@]}" || die "could not install ${missing[*]}"
}

# conda_prefix DIRECTORY PACKAGE...  Installs conda-forge's packages there, unless it has exactly these already.
conda_prefix() {
    local prefix=$1
    shift
    [[ -f $prefix/.packages && $(<"$prefix/.packages") == "$*" ]] && return 0
    may_install && has_commands micromamba || return 1
    echo "Installing $* in $prefix" >&2
    rm -rf "$prefix"
    micromamba create -q -y -p "$prefix" -c conda-forge "$@" >&2 || return 1
    echo "$*" >"$prefix/.packages"
}

# configure DIRECTORY [MESON OPTION...]
configure() {
    local directory=$1 log
    shift
    if [[ ! -f $directory/build.ninja ]]; then
        log=$(meson setup "$directory" "$root" "$@" 2>&1) && return
    else
        (($#)) || return 0
        # Regenerating comes first, since the folder may be older than an option.
        log=$({ ninja -C "$directory" build.ninja && meson configure "$directory" "$@"; } 2>&1) && return
    fi
    echo "$log" >&2
    return 1
}

passed=0 failed=0 skipped=0
# check NAME COMMAND...
check() {
    if "${@:2}"; then
        echo "ok - $1"
        passed=$((passed + 1))
    else
        echo "not ok - $1"
        failed=$((failed + 1))
    fi
}

# skip NAME REASON
skip() {
    echo "ok - $1 # SKIP $2"
    skipped=$((skipped + 1))
}

summarize_checks() {
    echo "$passed passed, $failed failed$( ((skipped == 0)) || echo ", $skipped skipped")"
    ((failed == 0))
}
