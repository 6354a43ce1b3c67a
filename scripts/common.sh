# shellcheck shell=bash
# What the scripts share: where the checkout is, and how tools get installed.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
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

# debian_packages NAME...  Installs those that are missing. On other systems, Meson will name what it lacks.
debian_packages() {
    command -v apt-get >/dev/null || return 0
    local name missing=() as_root=()
    for name in "$@"; do
        [[ $(dpkg-query -W -f '${db:Status-Status}' "$name" 2>/dev/null) == installed* ]] || missing+=("$name")
    done
    ((${#missing[@]})) || return 0

    if ((EUID != 0)); then
        command -v sudo >/dev/null || die "as root, run: apt-get install ${missing[*]}"
        as_root=(sudo)
    fi
    echo "Installing ${missing[*]}" >&2
    local apt=("${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=300)
    "${apt[@]}" update >&2 || echo "Going on with the package lists as they are" >&2
    "${apt[@]}" install -y --no-install-recommends "${missing[@]}" >/dev/null || die "could not install ${missing[*]}"
}

# conda_prefix DIRECTORY PACKAGE...  Installs conda-forge's packages there, unless it has exactly these already.
conda_prefix() {
    local prefix=$1
    shift
    [[ -f $prefix/.packages && $(<"$prefix/.packages") == "$*" ]] && return 0
    command -v micromamba >/dev/null || return 1
    echo "Installing $* in $prefix" >&2
    rm -rf "$prefix"
    micromamba create -q -y -p "$prefix" -c conda-forge "$@" >&2 || return 1
    echo "$*" >"$prefix/.packages"
}

install_build_tools() {
    local llvm=llvm-19-dev config
    for config in /usr/bin/llvm-config-*; do
        [[ ${config##*-} =~ ^[0-9]+$ ]] && ((${config##*-} > 19)) && llvm=llvm-${config##*-}-dev
    done
    debian_packages gcc g++ libc6-dev git meson ninja-build pkg-config python3 "$llvm" zlib1g-dev libzstd-dev \
        libxxhash-dev libdrm-dev \
        libxcb1-dev libxcb-shm0-dev libx11-dev libx11-xcb-dev libwayland-dev libwayland-bin wayland-protocols \
        libvulkan-dev libpng-dev glslang-tools spirv-tools

    # Without these too, Meson turns to its wraps.
    python3 "$root/tools/find_headers.py" /usr/local /usr >/dev/null ||
        conda_prefix "$deps/khronos" libvulkan-headers=1.4.341 libvulkan-loader=1.4.341 \
            vulkan-validation-layers=1.4.341 vulkan-tools=1.4.341 spirv-headers=1.4.350 spirv-tools glslang=16 || true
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

passed=0 failed=0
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

summarize_checks() {
    echo "$passed passed, $failed failed"
    ((failed == 0))
}
