# shellcheck shell=bash
# Sourced by the other scripts: sets $root, $prefix and $build, creates the environment, and defines `build_targets`.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd -P)
cache=$(realpath -m "${TENSIFT_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/tensift}")
prefix=$cache/env-$(sha256sum <"$root/environment.yml" | cut -c1-12)
build=$root/build/$(cksum <<<"$root $prefix" | cut -d' ' -f1)${TENSIFT_SANITIZE:+-sanitized}
if [[ -n ${TENSIFT_SANITIZE:-} ]]; then
  # A report has to end the worker as any other death does. LibTorch frees little of what it makes at its start.
  export ASAN_OPTIONS=abort_on_error=1:detect_leaks=0:allocator_may_return_null=1 UBSAN_OPTIONS=abort_on_error=1
fi

if [[ ! -e $prefix/.ready ]]; then
  mapfile -t specs < <(sed -n '/^dependencies:/,$s/^  - //p' "$root/environment.yml")
  "$root/scripts/conda-env" "$prefix" "${specs[@]}" || exit 3
fi

cmake_options=()

# Runs in a subshell, so that the caller's PATH still finds the user's own Python.
build_targets() (
  # shellcheck disable=SC2030
  export PATH=$prefix/bin:$PATH CCACHE_DIR=$cache/ccache CCACHE_BASEDIR=$root CCACHE_NOHASHDIR=1
  unset CFLAGS CXXFLAGS CPPFLAGS LDFLAGS
  mkdir -p "$build" || exit
  exec >&2 9>"$build/.lock"
  flock 9
  if [[ ! -e $build/build.ninja ]]; then
    echo "tensift: configuring in $build"
    cmake -S "$root" -B "$build" -G Ninja --log-level=WARNING -Wno-author -DCMAKE_PREFIX_PATH="$prefix" \
      -DCMAKE_CXX_COMPILER="$prefix/bin/clang++" -DCMAKE_CXX_COMPILER_LAUNCHER="$prefix/bin/ccache" \
      -DTENSIFT_SANITIZE="${TENSIFT_SANITIZE:+ON}" "${cmake_options[@]}" || exit
  fi
  [[ $(ninja -C "$build" -n "$@" 2>&1) != *"no work to do"* ]] || exit 0
  echo "tensift: building (a few minutes the first time)"
  ninja -C "$build" -j "$(nproc)" "$@"
)

build_or_exit() {
  build_targets "$@" || {
    echo "tensift: the build failed; the cause is above" >&2
    exit 3
  }
}
