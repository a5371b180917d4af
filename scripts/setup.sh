# shellcheck shell=bash
# What scripts/demo, scripts/test, scripts/lint and .ci/run share. Source it from the top of the checkout.

say() { printf '== %s\n' "$*" >&2; }

# Installs those of the named Debian packages that are missing.
install_packages() {
  local package missing=() root=()
  for package; do
    [ "$(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null)" = installed ] || missing+=("$package")
  done
  [ ${#missing[@]} -gt 0 ] || return 0
  [ "$(id -u)" = 0 ] || root=(sudo)
  if ! command -v apt-get >/dev/null || ! command -v "${root[0]:-apt-get}" >/dev/null; then
    say "Missing, under Debian's names: ${missing[*]}. Install them and run this again."
    return 1
  fi
  say "Installing with apt-get: ${missing[*]}"
  "${root[@]}" apt-get update -qq
  "${root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends "${missing[@]}" >/dev/null
}

# Adds to `wanted` the package of each COMMAND:PACKAGE whose command is missing.
want_commands() {
  local pair
  for pair; do
    command -v "${pair%:*}" >/dev/null || wanted+=("${pair#*:}")
  done
}

petsc_is_debians() {
  [[ $(realpath -m "${PETSC_DIR:-$(pkg-config --variable=prefix PETSc)}") == /usr/lib/petscdir/* ]]
}

# Installs the compilers, and PETSc unless the user has one. Sets `backend`.
set_up_build() {
  local wanted=()
  want_commands cc:gcc c++:g++ cmake:cmake ninja:ninja-build make:make pkg-config:pkg-config python3:python3
  if [ -z "${PETSC_DIR:-}" ] && ! pkg-config --exists PETSc 2>/dev/null; then
    wanted+=(libpetsc-real-dev mpi-default-bin)
  fi
  cc -E -include archive.h - </dev/null &>/dev/null || wanted+=(libarchive-dev)
  backend=${HIPMAT_BACKEND:-$(scripts/detect-gpu)}
  if [ "$backend" = amd ] && [ ! -x "${ROCM_PATH:-/opt/rocm}/bin/hipconfig" ]; then
    case $(command -v hipconfig) in
      "" | /bin/* | /usr/bin/*) wanted+=(hipcc libhipsparse-dev librocprim-dev) ;; # no ROCm of the user's own
    esac
  elif [ "$backend" = nvidia ] && [ -z "${HIPMAT_BACKEND:-}" ] && ! have_nvcc; then
    say "There is an NVIDIA GPU but no nvcc. To use the GPU, install the CUDA toolkit, 12.4 or later."
    backend=emu
  fi
  [ "$backend" != emu ] || say "Building for the emulator, which checks results on the CPU and is not for speed."
  install_packages "${wanted[@]}"
}

have_nvcc() { command -v nvcc >/dev/null || [ -x /usr/local/cuda/bin/nvcc ]; }

# Installs what the tests need on top of set_up_build.
set_up_tests() {
  local wanted=()
  want_commands git:git file:file
  if petsc_is_debians; then
    local release
    release=$(pkg-config --modversion "${PETSC_DIR:+$PETSC_DIR/lib/pkgconfig/}PETSc${PETSC_DIR:+.pc}" | cut -d. -f1,2)
    wanted+=("libpetsc$release-dev-examples" python3-petsc4py gfortran dpkg-dev)
  fi
  install_packages "${wanted[@]}"
}

# Configures with the given CMake options, in HIPMAT_BUILD_DIR or else build/<backend>. Sets `build`.
configure() {
  build=${HIPMAT_BUILD_DIR:-build/$backend}
  cmake -S . -B "$build" -G Ninja "-DHIPMAT_BACKEND=$backend" "-DPETSC_DIR=${PETSC_DIR:-}" \
    "-DPETSC_ARCH=${PETSC_ARCH:-}" "$@"
}
