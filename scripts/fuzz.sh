#!/usr/bin/env bash
# Fuzzes Reenact's parsers with libFuzzer. See docs/development.md.
#   scripts/fuzz.sh SECONDS [TARGET...]   run the targets, each for so long
#   scripts/fuzz.sh lint                  check their source, which needs no libFuzzer
set -euo pipefail
cd "$(dirname "$0")/.."
# shellcheck source=scripts/tools.sh
. scripts/tools.sh

MODEL=crates/model/src
# What cargo-fuzz passes without a sanitizer. Those need a nightly compiler, and find little in safe Rust.
COVERAGE=-Cpasses=sancov-module
for flag in level=4 inline-8bit-counters pc-table trace-compares; do COVERAGE+=" -Cllvm-args=-sanitizer-coverage-$flag"; done

# Sets `samples`, the target's seeds beside those in fuzz/seeds, and `sources`, whose quoted words are its dictionary.
describe() {
  samples=()
  case $1 in
    test) samples=(fixtures/format-1/test.reenact.json) sources=(docs/schemas/test.json "$MODEL/key.rs") ;;
    side) samples=(fixtures/import/shop.side) sources=(crates/import/src/{side,selector.rs}) ;;
    recorder) samples=(fixtures/import/shop.recorder.json) sources=(crates/import/src/{recorder,selector.rs} "$MODEL/key.rs") ;;
    plan) samples=(fixtures/import/shop.plan.json fuzz/seeds/payloads/plan.json) sources=(docs/schemas/mqtt-inbound.json) ;;
    resource) sources=("$MODEL/resource.rs") ;;
    backup) sources=(docs/schemas/settings-*.json fixtures/format-1/settings.json) ;;
    audit) samples=(fixtures/format-1/audit.jsonl) sources=(crates/agent/src/audit) ;;
    project) samples=(examples/team/reenact.config.json) sources=(docs/schemas/project.json "$MODEL/storage_state.rs") ;;
    data) sources=(crates/cli/src/run/data.rs) ;;
    live) sources=(docs/schemas/{live-message,mqtt-inbound}.json crates/agent/src/live) ;;
    packets) sources=(fuzz/src/mqtt.rs) ;;
    payloads) sources=(docs/schemas/mqtt-inbound.json) ;;
    *) fail "there is no fuzz target $1. These exist: ${ALL[*]}" ;;
  esac
  if [ -d "fuzz/seeds/$1" ]; then samples+=("fuzz/seeds/$1"/*); fi
}

fuzz() {
  local work=$CACHE/fuzz/$1 samples sources
  describe "$1"
  rm -rf "$work/seeds"
  mkdir -p "$work"/{seeds,corpus}
  cp "${samples[@]}" "$work/seeds/"
  LC_ALL=C grep -rohE '"[]!#-[^-~]{1,30}"' "${sources[@]}" | sort -u >"$work/dictionary"
  if FUZZ_TARGET=$1 FUZZ_SEEDS=$work/seeds FUZZ_DICTIONARY=$work/dictionary "$PROGRAM" \
    -max_total_time="$SECONDS_EACH" -timeout=10 -rss_limit_mb=1024 -max_len=16384 -dict="$work/dictionary" \
    -artifact_prefix="$work/" "$work/corpus" "$work/seeds" >"$work/log" 2>&1; then
    awk -v name="$1" '$2 == "INITED" { first = $4 }
      $2 == "DONE" { printf "%-9s %9d inputs, coverage from %d to %d edges\n", name, substr($1, 2), first, $4 }' "$work/log"
  else
    grep -A2 -E 'panicked at|ERROR' "$work/log" | cut -c1-400 >&2 || true
    say "$1 failed. See $work/log, and repeat it with:"
    echo "FUZZ_TARGET=$1 $PROGRAM $(sed -n 's/.*Test unit written to //p' "$work/log")" >&2
    return 1
  fi
}

need_rust
use_shared_target
# The versions that ship are the ones to fuzz. Cargo adds what only this crate needs.
[ fuzz/Cargo.lock -nt Cargo.lock ] || cp Cargo.lock fuzz/
if [ "${1:-}" = lint ]; then
  cargo fmt --manifest-path fuzz/Cargo.toml --check
  exec cargo clippy --manifest-path fuzz/Cargo.toml -- -D warnings
fi

read -ra ALL <<<"$(sed -n 's/.*Target { name: "\([a-z]*\)".*/\1/p' fuzz/src/lib.rs | xargs)"
SECONDS_EACH=${1:-}
[[ $SECONDS_EACH =~ ^[1-9][0-9]*$ ]] || fail "give the seconds for each fuzz target as a whole number."
shift
[ $# -gt 0 ] || set -- "${ALL[@]}"
for name; do describe "$name"; done

have c++ || apt_install build-essential || fail "install a C++ compiler, which builds libFuzzer."
say "Building the fuzz targets"
# With a target named, build scripts and macros are compiled without these flags.
HOST=$(rustc -vV | sed -n 's/^host: //p')
RUSTFLAGS=$COVERAGE cargo build --manifest-path fuzz/Cargo.toml --release --features libfuzzer-sys \
  --target "$HOST" --target-dir "$CARGO_TARGET_DIR/fuzz"
PROGRAM=$CARGO_TARGET_DIR/fuzz/$HOST/release/reenact-fuzz

say "Fuzzing for $SECONDS_EACH s each: $*"
status=0
for name; do fuzz "$name" || status=1; done
exit $status
