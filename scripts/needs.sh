# shellcheck shell=bash disable=SC2154
# What a build and the tests need of the system. It comes after common.sh.
#
# Each thing is looked for, not its package, so any system will do that has it. Where apt-get may be used, what is
# missing is installed. All that is still missing then is named in one message.

has_header() {
    [[ -f /usr/include/$1 || -f /usr/local/include/$1 ]] || "${CC:-cc}" -E -include "$1" - </dev/null &>/dev/null
}

has_library() {
    [[ $(PATH=$PATH:/sbin:/usr/sbin ldconfig -p 2>/dev/null) == *"$1 "* ]]
}

has_modules() {
    pkg-config --exists "$@" 2>/dev/null
}

# has_version OLDEST COMMAND...  The command prints nothing but its version.
has_version() {
    local version
    version=$("${@:2}" 2>/dev/null) && [[ $(printf '%s\n' "$1" "$version" | sort -V | sed -n 1p) == "$1" ]]
}

has_llvm() {
    local config
    for config in llvm-config{-19,-20,-21,-22,}; do
        has_version 19 "$config" --version && [[ -f $("$config" --includedir)/llvm-c/Core.h ]] && return
    done
    return 1
}

has_khronos_tool() {
    [[ -x $deps/khronos/bin/$1 ]] || has_commands "$1"
}

has_khronos_headers() {
    python3 "$root/tools/find_headers.py" /usr/local /usr "$deps/khronos" &>/dev/null
}

# need|want WHAT DEBIAN_PACKAGES FEDORA_PACKAGES PROBE...  One can do without what is only wanted. Of packages that a bar
# separates, the first that the release has is taken.
need() {
    "${@:4}" || lacking+=("needed:$1:$2:$3")
}

want() {
    "${@:4}" || lacking+=("wanted:$1:$2:$3")
}

driver_needs() {
    need "a C compiler" "gcc libc6-dev" gcc has_commands "${CC:-cc}"
    need "Meson 0.61 or later" meson meson has_version 0.61 meson --version
    need Ninja ninja-build ninja-build has_commands ninja
    need pkg-config pkg-config pkgconf-pkg-config has_commands pkg-config
    need "Python 3.10 or later" python3 python3 has_version 3.10 python3 -c 'import sys; print(sys.version.split()[0])'
    need "xxHash's header" libxxhash-dev xxhash-devel has_header xxhash.h
    has_khronos_headers || has_commands micromamba ||
        need "git or micromamba, to fetch Khronos's headers" "git ca-certificates" git has_commands git
    want "LLVM 19 or later, without which long-running shaders are slower" \
        "llvm-19-dev|llvm-20-dev|llvm-21-dev|llvm-22-dev" llvm-devel has_llvm
    want "g++, zlib and zstd, to link LLVM in" "g++ zlib1g-dev libzstd-dev" "gcc-c++ zlib-devel libzstd-devel" can_link_llvm_in
    want "libdrm's headers, for DRM format modifiers" libdrm-dev libdrm-devel has_modules libdrm
    want "XCB's and Xlib's headers, for X11 windows" "libxcb1-dev libxcb-shm0-dev libx11-dev libx11-xcb-dev" \
        "libxcb-devel libX11-devel" has_modules xcb xcb-shm x11 x11-xcb
    want "Wayland's headers, for its windows" "libwayland-dev libwayland-bin wayland-protocols" \
        "wayland-devel wayland-protocols-devel" has_modules wayland-client wayland-protocols
}

can_link_llvm_in() {
    has_commands g++ && has_modules zlib libzstd
}

# The demo, the benchmark and the tests.
client_needs() {
    driver_needs
    need "the Vulkan loader" libvulkan-dev vulkan-loader-devel has_modules vulkan
    need libpng libpng-dev libpng-devel has_header png.h
    need glslangValidator glslang-tools glslang has_khronos_tool glslangValidator
    need spirv-as spirv-tools spirv-tools has_khronos_tool spirv-as
}

test_needs() {
    client_needs
    want "Xvfb, for the tests of X11 windows" xvfb xorg-x11-server-Xvfb has_commands Xvfb
    want "Weston, for the tests of Wayland windows" weston weston has_commands weston
    want "Clang and llvm-spirv 15, for the tests of OpenCL kernels" "clang-15 llvm-spirv-15" "" has_commands clang-15 llvm-spirv-15
    want "MPFR, for the tests of OpenCL's math" libmpfr6 mpfr has_library libmpfr.so.6
    want "PoCL, to compare kernels with" pocl-opencl-icd pocl has_library libpocl.so.2
}

# Prints the packages for a row of `lacking`, or nothing unless this release has them all.
available_packages() {
    local packages choices package chosen=()
    IFS=: read -r _ _ packages _ <<<"$1"
    for choices in $packages; do
        for package in ${choices//|/ }; do
            [[ $(LC_ALL=C apt-cache policy "$package") != *"Candidate: "[0-9]* ]] || { chosen+=("$package") && continue 2; }
        done
        return 0
    done
    echo "${chosen[@]}"
}

name_what_is_lacking() {
    local row kind what debian fedora packages=() installer="apt-get install" status=0
    [[ ! -e /etc/fedora-release && ! -e /etc/redhat-release ]] || installer="dnf install"
    echo "This system lacks:"
    for row in "${lacking[@]}"; do
        IFS=: read -r kind what debian fedora <<<"$row"
        if [[ $kind == needed ]]; then echo "  $what" && status=1; else echo "  (optional) $what"; fi
        if [[ $installer == dnf* ]]; then packages+=(${fedora:+"$fedora"}); else packages+=("${debian%%|*}"); fi
    done
    has_commands "${installer% *}" || installer="on Debian, $installer"
    [[ -n $1 ]] || ((${#packages[@]} == 0)) || echo "As root: $installer ${packages[*]}"
    return $status
}

# provide driver_needs|client_needs|test_needs  Ends the script if something that is needed stays missing.
provide() {
    # Without this prefix, Meson fetches the headers through its wraps, and the system's tools are used.
    has_khronos_headers ||
        conda_prefix "$deps/khronos" libvulkan-headers=1.4.341 libvulkan-loader=1.4.341 \
            vulkan-validation-layers=1.4.341 vulkan-tools=1.4.341 spirv-headers=1.4.350 spirv-tools glslang=16 || true

    local row lacking=() packages=() more=() has_tried=
    "$1"
    if ((${#lacking[@]})) && can_use_apt; then
        # What a release lacks is asked for in vain on every run, which should not cost an update each time.
        [[ -f $deps/unavailable && $(<"$deps/unavailable") == "${lacking[*]}" ]] || update_package_lists
        for row in "${lacking[@]}"; do
            read -ra more <<<"$(available_packages "$row")"
            packages+=("${more[@]}")
        done
        if ((${#packages[@]} == 0)) || apt_install "${packages[@]}"; then has_tried=yes; fi
        lacking=()
        "$1"
        mkdir -p "$deps"
        echo "${lacking[*]}" >"$deps/unavailable"
    fi
    ((${#lacking[@]} == 0)) || name_what_is_lacking "$has_tried" >&2 || exit 1
}

# configure_own_build [MESON OPTION...]  The user's build/, with LLVM if there is one.
configure_own_build() {
    local first=()
    [[ -f $root/build/build.ninja ]] || first=(-Djit=auto)
    configure "$root/build" "${first[@]}" "$@"
}
