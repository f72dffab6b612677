#!/usr/bin/env bash
# Builds, runs and tests Reenact, installing what is missing.
set -euo pipefail
cd "$(dirname "$0")"
# shellcheck source=scripts/tools.sh
. scripts/tools.sh

usage() {
  cat <<'TEXT'
Usage: ./build.sh [COMMAND]
  build        build the unpacked extension in dist/, and dist/bin/reenact (the default)
  quick        build only the extension, unoptimised and without the twin, for work on the code
  run          build, and open Chromium with the extension on a demo app
  test         build, lint and test
  test --all   also the long matrix: the whole gauntlet on both builds and through the exports, real apps, endurance, fuzzing
  fuzz [N]     fuzz each parser for N seconds (60)
  package      build, and pack the extension and the command into packages/
  bench        build, and run the benchmarks
TEXT
}

FEATURES=(--enable-bulk-memory --enable-nontrapping-float-to-int --enable-sign-ext --enable-mutable-globals)

# Runs a slow step on a wasm file, unless it has already run on the same bytes and with this script.
unless_done() {
  local name=$1 input=$2 stamp
  stamp=$(cat "$input" build.sh | cksum)
  if [ "$(cat "$WORK/$name.stamp" 2>/dev/null)" != "$stamp" ]; then
    rm -f "$WORK/$name.stamp"
    "$3" "$name" "$input"
    echo "$stamp" >"$WORK/$name.stamp"
  fi
}

bind() {
  wasm-bindgen --target no-modules --no-typescript --remove-name-section --out-dir "$WORK" --out-name "$1" "$2"
}

make_wasm() {
  bind "$1" "$2"
  wasm-opt -Os "${FEATURES[@]}" --enable-reference-types --enable-multivalue "$WORK/$1_bg.wasm" -o "$WORK/$1_bg.wasm"
}

# The content crate as JavaScript, for pages whose policy forbids wasm. See docs/architecture.md.
make_twin() {
  # Without this section wasm-bindgen makes no externref table, which wasm2js could not translate.
  wasm-opt --strip-target-features "${FEATURES[@]}" --enable-reference-types --enable-multivalue "$2" -o "$WORK/twin.wasm" 2>/dev/null
  bind twin "$WORK/twin.wasm"
  wasm-opt -Os "${FEATURES[@]}" "$WORK/twin_bg.wasm" -o "$WORK/twin_bg.wasm"
  wasm2js -O1 --emscripten "${FEATURES[@]}" "$WORK/twin_bg.wasm" -o "$WORK/twin_bg.js"
}

prepare() {
  need_rust
  need_node
  need_wasm_tools
  use_shared_target
  WORK=$CARGO_TARGET_DIR/$1
  say "Building the extension"
  mkdir -p "$WORK"
}

assemble() {
  mkdir -p dist/icons
  cp manifest.json LICENSE-* static/*.{html,css,js} dist/
  cp static/icons/*.png dist/icons/
  node scripts/bundle.mjs "$WORK" dist
}

# Leaves the twin and the command in dist/ as the last whole build made them.
build_quickly() {
  local crate
  prepare quick-bundle
  cargo build --locked --profile quick --target $WASM_TARGET -p reenact-background -p reenact-content -p reenact-ui
  for crate in background content ui; do unless_done "$crate" "$CARGO_TARGET_DIR/$WASM_TARGET/quick/reenact_$crate.wasm" bind; done
  assemble
}

build_extension() {
  local crate compiled=$WASM_TARGET/release
  prepare bundle
  cargo build --locked --release --target $WASM_TARGET -p reenact-background -p reenact-content -p reenact-ui
  RUSTFLAGS=-Ctarget-feature=-reference-types,-multivalue \
    cargo build --locked --release --target $WASM_TARGET -p reenact-content --target-dir "$CARGO_TARGET_DIR/twin"
  unless_done twin "$CARGO_TARGET_DIR/twin/$compiled/reenact_content.wasm" make_twin &
  local twin=$!
  for crate in background content ui; do unless_done "$crate" "$CARGO_TARGET_DIR/$compiled/reenact_$crate.wasm" make_wasm; done
  wait $twin
  rm -rf dist
  assemble
}

build() {
  build_extension
  say "Building the command"
  # The binary carries this copy, which is left alone unless it differs, so that Cargo has nothing to do.
  export REENACT_EXTENSION=$WORK/extension
  diff -r dist "$REENACT_EXTENSION" >/dev/null 2>&1 || { rm -rf "$REENACT_EXTENSION" && cp -R dist "$REENACT_EXTENSION"; }
  cargo build --locked --profile command -p reenact
  mkdir dist/bin
  cp "$CARGO_TARGET_DIR/command/reenact" dist/bin/
  say "Built dist/ and dist/bin/reenact. Load dist/ at chrome://extensions with Load unpacked, or try ./build.sh run"
}

need_test_tools() {
  need_node_packages
  need_browser
  need_driver
  need_mosquitto
  PYTHON_TOOLS=$(python_environment tests/requirements.txt)
  export PYTHON_TOOLS
}

# Installs what a folder's package.json names, outside the checkout.
install_packages() {
  if ! cmp -s "$1/package.json" "$2/installed"; then
    say "Installing the packages of $1"
    mkdir -p "$2"
    cp "$1/package.json" "$2/"
    npm install --silent --ignore-scripts --prefix "$2"
    cp "$1/package.json" "$2/installed"
  fi
}

need_real_apps() {
  OLD_DJANGO=$(python_environment tests/apps/django-2.2.txt)
  REAL_APPS=$CACHE/real-apps
  export OLD_DJANGO REAL_APPS
  install_packages tests/apps "$REAL_APPS"
}

need_peers() {
  export PEERS=$CACHE/peers
  install_packages tests/bench "$PEERS"
}

lint() {
  need_lint_tools
  say "Linting"
  cargo fmt --all --check
  cargo clippy --locked --all-targets -p reenact-model -p reenact-mqtt -p reenact -- -D warnings
  cargo clippy --locked --all-targets -p reenact-background -p reenact-chrome -p reenact-content -p reenact-ui --target $WASM_TARGET -- -D warnings
  scripts/fuzz.sh lint
  npx eslint --max-warnings 0 .
  npx tsc
  npx tsc -p clients/node
  "$PYTHON_TOOLS/shellcheck" -x build.sh scripts/*.sh .ci/run
}

test_in_browser() {
  need_wasm_pack
  node scripts/webdriver.mjs >"$WORK/webdriver.json"
  WASM_BINDGEN_TEST_WEBDRIVER_JSON=$WORK/webdriver.json WASM_BINDGEN_TEST_TIMEOUT=120 \
    wasm-pack test --headless --chrome --chromedriver "$CHROMEDRIVER" --mode no-install crates/content --locked --test dom
}

gauntlet() {
  say "The gauntlet: $*"
  node tests/gauntlet/run.mjs --extension dist --jobs 3 "$@"
}

run_tests() {
  build
  need_test_tools
  lint
  say "Testing"
  cargo test --locked -p reenact-model -p reenact-mqtt
  cargo test --locked --profile command -p reenact
  test_in_browser
  node --test --test-concurrency=2 --test-reporter=spec tests/e2e/*.test.mjs tests/exports/*.test.mjs
  local core=(forms frames locators navigation obstacles pointer)
  if [ "${1:-}" != --all ]; then
    gauntlet --via replay,playwright "${core[@]}"
    gauntlet identity motion widgets windows
    return
  fi
  scripts/fuzz.sh 10
  need_real_apps
  need_k6
  need_zip
  node --test --test-concurrency=2 --test-reporter=spec tests/apps/*.test.mjs tests/endurance/*.test.mjs tests/exports/long/*.test.mjs
  gauntlet --via replay,exports --table check
  gauntlet --via playwright,playwright-python,selenium,robot --page-objects frames navigation
  gauntlet --twin
  # A fault of timing shows only now and then, so the core groups get three runs on each build.
  for _ in 2 3; do
    gauntlet "${core[@]}"
    gauntlet --twin "${core[@]}"
  done
}

case "${1:-build} ${2:-}" in
  "build ") build ;;
  "quick ") build_quickly ;;
  "run ")
    build
    need_node_packages
    need_browser
    node scripts/demo.mjs
    ;;
  "test " | "test --all") run_tests "${2:-}" ;;
  "fuzz "*) scripts/fuzz.sh "${2:-60}" "${@:3}" ;;
  "package ")
    build
    need_zip
    scripts/package.sh
    ;;
  "bench ")
    build
    need_test_tools
    need_real_apps
    need_peers
    node tests/bench/speed.mjs --chart tests/out/speed.svg
    node tests/bench/healing.mjs
    node tests/bench/library.mjs
    ;;
  "help " | "--help " | "-h ") usage ;;
  *) usage >&2 && exit 2 ;;
esac
