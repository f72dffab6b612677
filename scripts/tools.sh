# shellcheck shell=bash
# Finds the tools that build.sh needs, and installs the missing ones into a cache outside the checkout.

CACHE=${REENACT_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/reenact}
WASM_TARGET=wasm32-unknown-unknown
# The one version for which conda-forge has both the compiler and the wasm target.
CONDA_RUST=1.96.0
# The twin is patched as text, so it depends on how this version of wasm2js writes it.
BINARYEN=121
# The oldest k6 that the exports are written for.
K6_VERSION=1.2.3
GITEA_VERSION=1.25.5
RABBITMQ_VERSION=4.2
# Git Bash on Windows, where Rust links with Microsoft's tools.
if [ "${OS:-}" = Windows_NT ]; then EXE=.exe; else EXE=; fi
mkdir -p "$CACHE"

say() { printf '==> %s\n' "$*" >&2; }
fail() { printf 'build.sh: %s\n' "$*" >&2; exit 1; }
have() { command -v "$1" >/dev/null 2>&1; }

# Installs Debian packages, as root or through sudo. Fails if neither is possible.
apt_install() {
  have apt-get || return 1
  local as_root=()
  if [ "$(id -u)" != 0 ]; then
    # Without a terminal, sudo cannot ask for a password.
    have sudo && { sudo -n true 2>/dev/null || [ -t 0 ]; } || return 1
    as_root=(sudo)
  fi
  say "Installing $*"
  "${as_root[@]}" apt-get update -qq && "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq "$@" >/dev/null
}

has_wasm_target() {
  local folder
  have rustc && folder=$(rustc --print target-libdir --target $WASM_TARGET 2>/dev/null) || return 1
  # A pattern would read the backslashes of a Windows path as escapes.
  compgen -G "${folder//\\//}/libstd-*" >/dev/null
}

need_rust() {
  local conda=$CACHE/rust-$CONDA_RUST
  have cargo || PATH=$HOME/.cargo/bin:$PATH
  [ -n "$EXE" ] || have cc || apt_install build-essential || fail "install a C compiler, which Rust uses to link."
  if has_wasm_target; then return; fi
  if [ ! -x "$conda/bin/rustc" ]; then
    if have rustup && rustup target add $WASM_TARGET && has_wasm_target; then return; fi
    have micromamba || fail "Rust with the $WASM_TARGET target is missing. Install rustup from https://rustup.rs, then run: rustup target add $WASM_TARGET"
    say "Installing Rust $CONDA_RUST with the wasm target"
    micromamba create -q -y -p "$conda" -c conda-forge "rust=$CONDA_RUST" "rust-std-$WASM_TARGET=$CONDA_RUST" wasm-pack "binaryen=$BINARYEN"
  fi
  PATH=$conda/bin:$PATH
  has_wasm_target || fail "the toolchain in $conda is incomplete. Delete that folder and try again."
}

need_node() {
  have npm || apt_install nodejs npm || true
  if ! have npm || [ "$(node -p 'parseInt(process.versions.node)')" -lt 20 ]; then
    fail "install Node.js 20 or later, from https://nodejs.org"
  fi
}

need_node_packages() {
  need_node
  if ! cmp -s package-lock.json node_modules/.installed; then
    say "Installing npm packages"
    npm ci --silent && cp package-lock.json node_modules/.installed
  fi
}

# Builds a tool from crates.io. Little optimisation, since these spend their time compiling, not running.
cargo_tool() {
  local root=$CACHE/$1-$2
  if [ ! -d "$root/bin" ]; then
    say "Building $1 $2, which takes a few minutes the first time"
    CARGO_PROFILE_RELEASE_OPT_LEVEL=1 env -u CARGO_TARGET_DIR cargo install --quiet "$1" --version "$2" --root "$root"
  fi
  PATH=$root/bin:$PATH
}

need_wasm_tools() {
  local version
  version=$(grep -A1 '^name = "wasm-bindgen"$' Cargo.lock | sed -n 's/^version = "\(.*\)"/\1/p')
  [ "$(wasm-bindgen --version 2>/dev/null)" = "wasm-bindgen $version" ] || cargo_tool wasm-bindgen-cli "$version"
  if ! wasm2js --version 2>/dev/null | grep -q "version $BINARYEN"; then
    [ -x "$CACHE/binaryen/node_modules/.bin/wasm2js" ] || npm install --silent --prefix "$CACHE/binaryen" "binaryen@$BINARYEN.0.0"
    PATH=$CACHE/binaryen/node_modules/.bin:$PATH
  fi
}

need_lint_tools() {
  if ! cargo clippy --version >/dev/null 2>&1 || ! cargo fmt --version >/dev/null 2>&1; then
    rustup component add clippy rustfmt || fail "install clippy and rustfmt."
  fi
}

need_wasm_pack() {
  have wasm-pack || cargo_tool wasm-pack 0.13.1
}

# Chrome for Testing and its driver, for those who cannot install system packages. Prints the path.
download_browser() {
  need_node_packages >&2
  npx --no-install browsers install "$1@stable" --path "$CACHE/browsers" --format '{{path}}'
}

# Sets CHROME. Branded Chrome will not do: it no longer loads extensions from the command line.
need_browser() {
  local name
  for name in "${CHROME:-}" chromium chromium-browser; do
    if [ -n "$name" ] && have "$name"; then CHROME=$(command -v "$name") && export CHROME && return; fi
  done
  if apt_install chromium chromium-driver fonts-liberation; then
    CHROME=$(command -v chromium)
  else
    CHROME=$(download_browser chrome) || fail "install Chromium, or set CHROME to its path."
  fi
  export CHROME
}

need_driver() {
  if [ -z "${CHROMEDRIVER:-}" ] && ! have chromedriver && [[ $CHROME != "$CACHE"/* ]]; then apt_install chromium-driver || true; fi
  if [[ $CHROME != "$CACHE"/* ]]; then CHROMEDRIVER=${CHROMEDRIVER:-$(command -v chromedriver || true)}; fi
  [ -n "${CHROMEDRIVER:-}" ] || CHROMEDRIVER=$(download_browser chromedriver) || fail "install ChromeDriver, or set CHROMEDRIVER to its path."
  export CHROMEDRIVER
}

need_mosquitto() {
  PATH=$PATH:/usr/sbin
  if have mosquitto && have mosquitto_pub && have openssl; then return; fi
  apt_install mosquitto mosquitto-clients openssl || fail "install Mosquitto with WebSocket support, its clients, and OpenSSL."
}

need_zip() {
  { have zip && have unzip; } || apt_install zip unzip || fail "install zip and unzip."
}

is_recent_k6() {
  local found
  found=$("$1" version 2>/dev/null | sed -n 's/^k6 v\([0-9.]*\).*/\1/p')
  [ -n "$found" ] && [ "$(printf '%s\n' "${K6_VERSION%.*}" "$found" | sort -V | head -n 1)" = "${K6_VERSION%.*}" ]
}

# Unpacks k6's own release as $1/k6.
download_k6() {
  local cpu name ending
  cpu=$(uname -m | sed 's/x86_64/amd64/; s/aarch64/arm64/')
  if [ "$(uname -s)" = Darwin ]; then name=k6-v$K6_VERSION-macos-$cpu ending=zip; else name=k6-v$K6_VERSION-linux-$cpu ending=tar.gz; fi
  mkdir -p "$1"
  curl -fsSL --connect-timeout 20 -o "$1/$name.$ending" "https://github.com/grafana/k6/releases/download/v$K6_VERSION/$name.$ending" &&
    tar -xf "$1/$name.$ending" -C "$1" --strip-components 1 && rm "$1/$name.$ending"
}

# Installs packages from conda-forge into the folder $1. It fails without micromamba.
conda_install() {
  have micromamba && micromamba create -q -y -p "$1" -c conda-forge "${@:2}"
}

# Sets K6.
need_k6() {
  local folder=$CACHE/k6-${K6_VERSION%.*} name
  for name in "${K6:-}" k6 "$folder/bin/k6"; do
    if [ -n "$name" ] && is_recent_k6 "$name"; then K6=$(command -v "$name") && export K6 && return; fi
  done
  say "Installing k6 $K6_VERSION"
  conda_install "$folder" "k6=$K6_VERSION" || download_k6 "$folder/bin" || true
  is_recent_k6 "$folder/bin/k6" || fail "install k6 ${K6_VERSION%.*} or later, from https://k6.io, or set K6 to its path."
  export K6=$folder/bin/k6
}

# Sets GITEA to its folder of programs.
need_gitea() {
  local folder=$CACHE/gitea-$GITEA_VERSION
  if [ -z "${GITEA:-}" ] && [ ! -x "$folder/bin/gitea" ]; then
    say "Installing Gitea $GITEA_VERSION"
    conda_install "$folder" "gitea=$GITEA_VERSION" ||
      fail "install Gitea $GITEA_VERSION, from https://about.gitea.com, and set GITEA to the folder that has the program."
  fi
  export GITEA=${GITEA:-$folder/bin}
}

# Sets RABBITMQ to its folder of programs.
need_rabbitmq() {
  local folder=$CACHE/rabbitmq-$RABBITMQ_VERSION
  if [ -z "${RABBITMQ:-}" ] && [ ! -d "$folder/bin" ]; then
    say "Installing RabbitMQ $RABBITMQ_VERSION"
    conda_install "$folder" "rabbitmq-server=$RABBITMQ_VERSION" ||
      fail "install RabbitMQ 4, and set RABBITMQ to the folder that has rabbitmq-server."
  fi
  export RABBITMQ=${RABBITMQ:-$folder/bin}
}

# Sets FIREFOX and GECKODRIVER.
need_firefox() {
  local folder=$CACHE/firefox
  if [ -z "${FIREFOX:-}" ] && [ ! -x "$folder/bin/geckodriver" ]; then
    say "Installing Firefox and geckodriver"
    conda_install "$folder" firefox geckodriver ||
      fail "install Firefox and geckodriver, and set FIREFOX and GECKODRIVER to their paths."
  fi
  export FIREFOX=${FIREFOX:-$folder/bin/FirefoxApp/firefox} GECKODRIVER=${GECKODRIVER:-$folder/bin/geckodriver}
}

# Unpacks the npm package $1 as the folder $2, without the packages that it depends on.
unpack_package() {
  [ ! -f "$2/package.json" ] || return 0
  mkdir -p "$2"
  (cd "$2" && tar -xzf "$(npm pack --silent "$1")" --strip-components 1 && rm ./*.tgz)
}

# Makes a Python environment from a requirements file, and prints its folder of programs.
python_environment() {
  local folder
  folder=$CACHE/python-$(basename "$1" .txt)
  if ! cmp -s "$1" "$folder/installed"; then
    say "Installing the Python packages in $1"
    python3 -c 'import ensurepip' 2>/dev/null || apt_install python3-venv || fail "install Python 3.10 or later, with its venv module."
    { python3 -m venv --clear "$folder" && "$folder/bin/pip" install --quiet -r "$1" && cp "$1" "$folder/installed"; } >&2 || return
  fi
  echo "$folder/bin"
}

# Compiled dependencies are kept across checkouts. Cargo judges our own crates by file times alone, which mean
# nothing between two checkouts, so those are built again when the checkout changes.
use_shared_target() {
  export CARGO_TARGET_DIR=${CARGO_TARGET_DIR:-$CACHE/target}
  mkdir -p "$CARGO_TARGET_DIR"
  if [ "$(cat "$CARGO_TARGET_DIR/checkout" 2>/dev/null)" != "$PWD" ]; then
    find "$CARGO_TARGET_DIR" -path '*/.fingerprint/reenact-*' -prune -exec rm -rf {} +
    echo "$PWD" >"$CARGO_TARGET_DIR/checkout"
  fi
}
