#!/usr/bin/env bash
# Builds, runs and tests Reenact, installing what is missing.
set -euo pipefail
cd "$(dirname "$0")"
# shellcheck source=scripts/tools.sh
. scripts/tools.sh

usage() {
  cat <<'TEXT'
Usage: ./build.sh [COMMAND]
  build                   build the unpacked extension in dist/, and dist/bin/reenact (the default)
  quick [--twin]          the same unoptimised, for work on the code, and without the twin unless asked
  run [--FLAG...]         open Chromium with the extension on a demo app; unoptimised until ./build.sh has been run once
  command                 build only dist/bin/reenact, around the extension that is in dist/
  test                    lint, run the native tests, build, and test in a browser
  test lint               only the linters
  test unit [NAME]        only the native tests, or those with NAME in their name
  test e2e FILE...        these browser tests on the quick build; FILE is a path, or a name in tests/e2e or tests/long
  test gauntlet CASE...   these cases or groups of the gauntlet on the quick build
  test --all [PART...]    the long matrix, or parts of it:
                          lint unit dom e2e long fuzz apps flows exports reported monkey twin repeats plain machines firefox
  fuzz [N]                fuzz each parser for N seconds (60)
  package                 build, and pack the extension and the command into packages/
  bench                   build, and run the benchmarks
TEXT
}

# Each of these becomes a wasm file. The two libraries below them also build for a browser only.
WASM_FILES=(background content popup ui)
WASM_CRATES=("${WASM_FILES[@]/#/--package=reenact-}")
BROWSER_ONLY=("${WASM_FILES[@]}" chrome widgets)
NATIVE_CRATES=(--workspace "${BROWSER_ONLY[@]/#/--exclude=reenact-}")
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

need_cargo() {
  need_rust
  use_shared_target
}

prepare() {
  need_cargo
  need_node
  # Much of a first build uses one core, so the tools are made beside it.
  need_wasm_tools &
  INSTALLING=$!
  WORK=$CARGO_TARGET_DIR/$1
  say "Building the extension"
  mkdir -p "$WORK"
}

wait_for_wasm_tools() {
  wait "$INSTALLING"
  need_wasm_tools
}

# Makes dist/ afresh, so that nothing in it is left from an earlier build.
assemble() {
  rm -rf dist
  mkdir -p dist/icons
  cp manifest.json LICENSE-* static/*.{html,css,js} dist/
  cp static/icons/*.png dist/icons/
  node scripts/bundle.mjs "$WORK" dist
}

compile_twin() {
  RUSTFLAGS=-Ctarget-feature=-reference-types,-multivalue \
    cargo build --locked --release --target $WASM_TARGET -p reenact-content --target-dir "$CARGO_TARGET_DIR/twin"
}

twin_input() {
  echo "$CARGO_TARGET_DIR/twin/$WASM_TARGET/release/reenact_content.wasm"
}

# Builds the twin too if --twin is among the arguments.
build_extension_quickly() {
  local crate twin=
  prepare quick-bundle
  if [[ " $* " == *" --twin "* ]]; then
    compile_twin &
    twin=$!
  fi
  cargo build --locked --profile quick --target $WASM_TARGET "${WASM_CRATES[@]}"
  wait_for_wasm_tools
  for crate in "${WASM_FILES[@]}"; do unless_done "$crate" "$CARGO_TARGET_DIR/$WASM_TARGET/quick/reenact_$crate.wasm" bind; done
  if [ -n "$twin" ]; then
    wait "$twin"
    unless_done twin "$(twin_input)" make_twin
  else
    rm -f "$WORK"/twin*
  fi
  assemble
}

# This command has no extension inside it. It loads the one in dist/, so that it cannot run an old copy.
build_quickly() {
  build_extension_quickly "$@"
  say "Building the command"
  env -u REENACT_EXTENSION cargo build --locked -p reenact
  mkdir dist/bin
  cp "$CARGO_TARGET_DIR/debug/reenact" dist/bin/
}

build_extension() {
  local crate compiled=$WASM_TARGET/release
  prepare bundle
  compile_twin &
  local twin=$!
  cargo build --locked --release --target $WASM_TARGET "${WASM_CRATES[@]}"
  wait $twin
  wait_for_wasm_tools
  unless_done twin "$(twin_input)" make_twin &
  twin=$!
  for crate in "${WASM_FILES[@]}"; do unless_done "$crate" "$CARGO_TARGET_DIR/$compiled/reenact_$crate.wasm" make_wasm; done
  wait $twin
  assemble
}

build_command() {
  local carried=$CARGO_TARGET_DIR/bundle/extension
  [ -f dist/manifest.json ] || fail "there is no extension in dist/. Run ./build.sh"
  say "Building the command"
  rm -rf dist/bin
  mkdir -p "$carried"
  # The binary carries this copy, which is left alone unless it differs, so that Cargo has nothing to do.
  diff -r dist "$carried" >/dev/null 2>&1 || { rm -rf "$carried" && cp -R dist "$carried"; }
  REENACT_EXTENSION=$carried cargo build --locked --profile command -p reenact
  mkdir dist/bin
  cp "$CARGO_TARGET_DIR/command/reenact$EXE" dist/bin/
}

build() {
  build_extension
  build_command
  say "Built dist/ and dist/bin/reenact. Load dist/ at chrome://extensions with Load unpacked, or try ./build.sh run"
}

# The demo needs neither the optimised build nor the command, which take much longer from an empty cache.
run_demo() {
  need_cargo
  if [ -f "$CARGO_TARGET_DIR/command/reenact$EXE" ]; then
    build
  else
    build_extension_quickly --twin
    say "Built dist/ unoptimised. For daily use, and for the reenact command, run ./build.sh"
  fi
  need_browser
  node scripts/demo.mjs "$@"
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

need_apps_for_flows() {
  need_real_apps
  need_gitea
  PYTHON_APPS=$(python_environment tests/apps/python-apps.txt)
  export PYTHON_APPS
}

# AdminLTE 3 leaves out the style sheets of its icons and checkboxes.
need_admin_lte() {
  unpack_package admin-lte@2.4.18 "$REAL_APPS/unpacked/admin-lte-2"
  unpack_package admin-lte@3.2.0 "$REAL_APPS/unpacked/admin-lte-3"
  unpack_package @fortawesome/fontawesome-free@5.15.4 "$REAL_APPS/unpacked/admin-lte-3/plugins/fontawesome-free"
  unpack_package icheck-bootstrap@3.0.1 "$REAL_APPS/unpacked/admin-lte-3/plugins/icheck-bootstrap"
}

need_peers() {
  export PEERS=$CACHE/peers
  install_packages tests/bench "$PEERS"
  MINIWOB=$CACHE/miniwob/miniwob/html
  [ -d "$MINIWOB" ] || "$PYTHON_TOOLS/pip" install --quiet --no-deps --target "$CACHE/miniwob" -r tests/bench/miniwob.txt
  export MINIWOB
}

lint() {
  need_cargo
  need_lint_tools
  need_test_tools
  say "Linting"
  cargo fmt --all --check
  cargo clippy --locked --all-targets "${NATIVE_CRATES[@]}" -- -D warnings
  cargo clippy --locked --all-targets "${BROWSER_ONLY[@]/#/--package=reenact-}" --target $WASM_TARGET -- -D warnings
  scripts/fuzz.sh lint
  npx eslint --max-warnings 0 .
  npx tsc
  npx tsc -p clients/node
  npx tsc -p crates/codegen/snippets
  "$PYTHON_TOOLS/pyflakes" crates/codegen
  "$PYTHON_TOOLS/python" crates/codegen/dry_run_keywords.py
  "$PYTHON_TOOLS/shellcheck" -x build.sh scripts/*.sh tests/gauntlet/monkey/site.sh .ci/run
}

test_natively() {
  need_cargo
  say "The native tests"
  cargo test --locked --quiet "${NATIVE_CRATES[@]}" --tests -- "$@"
}

test_dom() {
  need_wasm_pack
  node scripts/webdriver.mjs >"$WORK/webdriver.json"
  WASM_BINDGEN_TEST_WEBDRIVER_JSON=$WORK/webdriver.json WASM_BINDGEN_TEST_TIMEOUT=120 \
    wasm-pack test --headless --chrome --chromedriver "$CHROMEDRIVER" --mode no-install crates/content --locked --test dom
}

gauntlet() {
  say "The gauntlet: $*"
  node tests/gauntlet/run.mjs --extension dist --jobs 3 "$@"
}

monkey() {
  local site=$CACHE/monkey pages=(tests/gauntlet/monkey/pages/*.html)
  say "The monkey: $*"
  tests/gauntlet/monkey/site.sh tests/gauntlet/monkey/pages "$site"
  node tests/gauntlet/monkey/run.mjs --extension dist --jobs 3 "$@" "$site" "${pages[@]##*/}" \
    lib/admin-lte/pages/forms/general.html lib/admin-lte/pages/UI/modals.html
}

node_tests() {
  node --test --test-concurrency=2 --test-reporter=spec "$@"
}

# Takes paths, names of files in tests/e2e or tests/long, --twin, and flags of Node's test runner such as --test-name-pattern=TEXT.
test_files_quickly() {
  local argument flags=() files=()
  for argument; do
    if [ "$argument" = --twin ]; then
      continue
    elif [[ $argument == --* ]]; then
      flags+=("$argument")
    elif [ -f "$argument" ]; then
      files+=("$argument")
    elif [ -f "tests/e2e/${argument%.test.mjs}.test.mjs" ]; then
      files+=("tests/e2e/${argument%.test.mjs}.test.mjs")
    elif [ -f "tests/long/${argument%.test.mjs}.test.mjs" ]; then
      files+=("tests/long/${argument%.test.mjs}.test.mjs")
    else
      fail "there is no test file $argument, here, in tests/e2e or in tests/long."
    fi
  done
  [ ${#files[@]} -gt 0 ] || fail "name a test file, as in: ./build.sh test e2e panel"
  build_quickly "$@"
  need_test_tools
  node_tests ${flags[@]+"${flags[@]}"} "${files[@]}"
}

test_gauntlet_quickly() {
  [ $# -gt 0 ] || fail "name a case or a group, as in: ./build.sh test gauntlet forms"
  build_extension_quickly "$@"
  need_test_tools
  gauntlet "$@"
}

CORE_GROUPS=(forms frames locators navigation obstacles pointer)
ALL_PARTS=(lint unit dom e2e long fuzz apps flows exports reported monkey twin repeats plain machines firefox)

# Runs parts of the matrix. The release build is made once, when the first part needs it.
run_parts() {
  local part built=
  for part; do
    [[ " ${ALL_PARTS[*]} core " == *" $part "* ]] || fail "there is no part $part. These exist: ${ALL_PARTS[*]}"
  done
  for part; do
    if [ -z "$built" ] && [[ " lint unit fuzz " != *" $part "* ]]; then
      build
      need_test_tools
      built=yes
    fi
    run_part "$part"
  done
}

run_part() {
  case $1 in
    lint) lint ;;
    unit) test_natively ;;
    dom) test_dom ;;
    e2e) node_tests tests/e2e/*.test.mjs tests/exports/*.test.mjs ;;
    long) node_tests tests/long/*.test.mjs ;;
    # The share of `exports` that every commit gets.
    core)
      gauntlet --via replay,playwright "${CORE_GROUPS[@]}"
      gauntlet identity motion widgets windows
      gauntlet --cases tests/gauntlet/reported
      ;;
    fuzz) scripts/fuzz.sh 10 ;;
    apps)
      need_real_apps
      need_k6
      need_zip
      node_tests tests/apps/*.test.mjs tests/endurance/*.test.mjs tests/exports/long/*.test.mjs
      ;;
    flows)
      need_apps_for_flows
      node_tests tests/apps/flows/*.test.mjs
      ;;
    exports)
      gauntlet --via replay,exports --table check
      gauntlet --via playwright,playwright-python,selenium,robot --page-objects frames navigation
      ;;
    reported) gauntlet --cases tests/gauntlet/reported --via replay,playwright,playwright-python ;;
    monkey) monkey --seeds 1,2 ;;
    plain) gauntlet --plain "${CORE_GROUPS[@]}" ;;
    machines)
      need_rabbitmq
      export CYPRESS_TOOLS=$CACHE/cypress-tools
      install_packages tests/machines "$CYPRESS_TOOLS"
      node_tests tests/machines/*.test.mjs
      node scripts/smoke.mjs
      ;;
    firefox)
      need_firefox
      SELENIUM_BROWSER=firefox gauntlet --via selenium,robot forms frames locators navigation
      ;;
    twin)
      gauntlet --twin
      gauntlet --twin --cases tests/gauntlet/reported
      ;;
    # A fault of timing shows only now and then, so the core groups get three runs on each build.
    repeats)
      for _ in 2 3; do
        gauntlet "${CORE_GROUPS[@]}"
        gauntlet --twin "${CORE_GROUPS[@]}"
      done
      ;;
  esac
}

case "${1:-build} ${2:-}" in
  "build ") build ;;
  "quick " | "quick --twin") build_quickly "${@:2}" ;;
  "run " | "run --"*) run_demo "${@:2}" ;;
  "command ") need_cargo && build_command ;;
  "test ") run_parts unit lint dom e2e core ;;
  "test lint") lint ;;
  "test unit") test_natively "${@:3}" ;;
  "test e2e") test_files_quickly "${@:3}" ;;
  "test gauntlet") test_gauntlet_quickly "${@:3}" ;;
  "test --all")
    shift 2
    [ $# -gt 0 ] || set -- "${ALL_PARTS[@]}"
    run_parts "$@"
    ;;
  "fuzz "*) scripts/fuzz.sh "${2:-60}" "${@:3}" ;;
  "package ")
    build
    need_zip
    scripts/package.sh
    ;;
  "bench ")
    build
    need_test_tools
    need_apps_for_flows
    need_admin_lte
    need_peers
    node tests/bench/speed.mjs --chart tests/out/speed.svg
    node tests/bench/healing.mjs
    node tests/bench/releases.mjs
    node tests/bench/effects.mjs
    node tests/bench/library.mjs
    node tests/bench/miniwob.mjs
    ;;
  "help " | "--help " | "-h ") usage ;;
  *) usage >&2 && exit 2 ;;
esac
