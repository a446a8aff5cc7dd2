#!/usr/bin/env bash
# Runs the core's tests under gcc's sanitizers, in an environment that has the `test` extra.
# Usage: scripts/sanitize.sh address,undefined|thread [LEVEL]
set -euo pipefail
cd "$(dirname "$0")/.."

sanitizers=$1
runtime=$([ "$sanitizers" = thread ] && echo libtsan.so || echo libasan.so)
build=$(mktemp -d)
trap 'rm -rf "$build"' EXIT

# Leaving out NDEBUG turns on Eigen's checks of indices and sizes too.
pip install --quiet --no-deps --target "$build" . \
  -C cmake.define.VOLCORE_LEVELS="${2:-x86-64-v3}" -C install.strip=false \
  -C cmake.build-type=RelWithDebInfo \
  -C cmake.define.CMAKE_CXX_FLAGS_RELWITHDEBINFO="-O1 -g1 -fsanitize=$sanitizers -fno-sanitize-recover=all"

# Python is not built with the runtime, so it is preloaded. Python's own leaks and other libraries'
# threads are not ours to check. The thread sanitizer cannot map a randomised address space.
setarch -R env PYTHONPATH="$build" OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 \
  LD_PRELOAD="$(g++ -print-file-name="$runtime") $(g++ -print-file-name=libstdc++.so)" \
  ASAN_OPTIONS=detect_leaks=0 TSAN_OPTIONS=halt_on_error=1:ignore_noninstrumented_modules=1 \
  "$(python -c 'import sys; print(sys.executable)')" -m pytest --capture=sys -q \
  tests/test_{volatility,kernels}.py tests/models/test_{sparse,arima,garch,garch_family}.py tests/models/pretrained \
  tests/studies/{nprvm/test_protocol,cnn/test_arima}.py tests/trading/test_black.py \
  tests/workflows/test_compare.py tests/risk/test_{dcc,value_at_risk}.py tests/engine/test_record.py
