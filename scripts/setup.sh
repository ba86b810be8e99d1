# shellcheck shell=bash
# Sourced by the other scripts: creates conda-forge environments under .env/ and builds a variant, cpu or cuda.

root=$(realpath "$(dirname "${BASH_SOURCE[0]}")/..")
if [[ $root == *[[:space:]]* ]]; then
  echo "conda's packages cannot be installed under a path with spaces: move the checkout from '$root'" >&2
  exit 1
fi

# conda_packages create|install PREFIX ARGUMENT...: takes packages from conda-forge, with whichever tool there is.
conda_packages() {
  local tool
  tool=$(type -P micromamba || type -P mamba || type -P conda || echo "${MAMBA_EXE:-${CONDA_EXE:-}}")
  if [[ -z $tool ]]; then
    # shellcheck disable=SC2016  # a command for the user to type
    echo 'whisper-static needs micromamba, mamba or conda; get one with: "${SHELL}" <(curl -L micro.mamba.pm/install.sh)' >&2
    exit 1
  fi
  # The override lets the CUDA packages be installed where there is no driver.
  CONDA_OVERRIDE_CUDA=13.0 "$tool" "$1" --yes --quiet --prefix "$2" --override-channels --channel conda-forge "${@:3}" >&2
}

# pins_of NAME: the packages of scripts/env/NAME.yml, one a line.
pins_of() {
  sed -n '/^dependencies:/,$ s/^ *- \([^ ]*\).*/\1/p' "$root/scripts/env/$1.yml"
}

# create_environment NAME PREFIX. The three tools differ in what "env create" accepts, but not in "create".
create_environment() {
  local packages
  echo "Creating the $1 environment in $2" >&2
  mapfile -t packages < <(pins_of "$1")
  conda_packages create "$2" "${packages[@]}"
}

# ensure_environment NAME: makes .env/NAME match scripts/env/NAME.yml. An environment does not survive a move.
ensure_environment() {
  local prefix=$root/.env/$1 stamp
  stamp=$(echo "# $prefix" && cat "$root/scripts/env/$1.yml")
  [[ $stamp == "$(cat "$prefix/created-from.yml" 2>/dev/null)" ]] && return
  rm -rf "$prefix"
  create_environment "$1" "$prefix"
  echo "$stamp" >"$prefix/created-from.yml"
}

# Compiling Torch's headers takes up to 1.5 GB a job.
build_jobs() {
  awk -v cores="$(nproc)" '/^MemAvailable/ { n = int($2 / 1500000); print (n < 1 ? 1 : n < cores ? n : cores) }' /proc/meminfo
}

has_nvidia_driver() {
  [[ -e /proc/driver/nvidia/version || -e /dev/nvidiactl || -e /usr/lib/wsl/lib/libcuda.so.1 ]]
}

# The GPUs' models, without the second that nvidia-smi can take.
gpu_models() {
  { grep -hs '^Model' /proc/driver/nvidia/gpus/*/information || true; } | sort -u
}

# select_variant cpu|cuda: sets $variant, its environment $prefix and its folder $build. WHISPER_STATIC_BUILD overrides.
select_variant() {
  variant=${WHISPER_STATIC_BUILD:-$1}
  prefix=$root/.env/$variant
  case $variant in
    cpu) build=$root/build ;;
    cuda) build=$root/build-cuda ;;
    *)
      echo "WHISPER_STATIC_BUILD must be cpu or cuda, not '$variant'" >&2
      exit 1
      ;;
  esac
}

tree=$root  # the sources to build
cmake_options=()
select_variant cpu

# build_targets [TARGET...]: everything by default. Prints nothing when there is nothing to do.
build_targets() {
  mkdir -p "$root/.env"
  (
    flock 9
    ensure_environment "$variant"
    export PATH=$prefix/bin:$PATH PKG_CONFIG_PATH=$prefix/lib/pkgconfig CCACHE_BASEDIR=$tree
    local settings="$root ${WS_WERROR:-OFF}"
    if [[ $variant == cuda ]]; then
      settings+=" $(gpu_models)"  # the kernels are compiled for these, so another GPU needs another build
      cmake_options+=(-DWS_CUDA=ON -DCMAKE_CUDA_COMPILER="$prefix/bin/nvcc"
        -DCMAKE_CUDA_COMPILER_LAUNCHER="$prefix/bin/ccache")
    fi
    [[ -x $prefix/bin/python ]] && cmake_options+=(-DWS_PYTHON=ON -DPython_EXECUTABLE="$prefix/bin/python")
    if [[ ! -f $build/build.ninja || $prefix/created-from.yml -nt $build/build.ninja ||
      $settings != "$(cat "$build/configured-for" 2>/dev/null)" ]]; then
      echo "Building in $build" >&2
      cmake --fresh -S "$tree" -B "$build" -G Ninja --log-level=WARNING -DCMAKE_PREFIX_PATH="$prefix" \
        -DCMAKE_CXX_COMPILER="$prefix/bin/g++" -DCMAKE_CXX_COMPILER_LAUNCHER="$prefix/bin/ccache" \
        -DWS_WERROR="${WS_WERROR:-OFF}" "${cmake_options[@]}" >&2
      echo "$settings" >"$build/configured-for"
    fi
    [[ $(ninja -C "$build" -n "$@") == *"no work to do"* ]] || ninja -C "$build" -j "$(build_jobs)" "$@" >&2
  ) 9>"$root/.env/lock"
}

# Makes .env/ray: the build's Python, with Ray from PyPI on top.
ensure_ray() {
  local venv=$root/.env/ray stamp
  (
    flock 9
    stamp=$(cat "$prefix/created-from.yml" "$root/scripts/env/ray.txt")
    if [[ $stamp != "$(cat "$venv/installed-from.txt" 2>/dev/null)" ]]; then
      echo "Installing Ray in $venv" >&2
      "$prefix/bin/python" -m venv --clear --system-site-packages "$venv"
      "$venv/bin/python" -m pip install --quiet --requirement "$root/scripts/env/ray.txt" >&2
      echo "$stamp" >"$venv/installed-from.txt"
    fi
  ) 9>"$root/.env/ray.lock"
}
