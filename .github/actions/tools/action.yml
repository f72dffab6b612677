name: Tools
description: Node.js, the Rust that lints, and the cache of build.sh
runs:
  using: composite
  steps:
    - uses: actions/setup-node@v4
      with:
        node-version: 22
    # Each release of Rust has new lints, so it changes only with this line.
    - shell: bash
      run: |
        rustup toolchain install 1.96.0 --profile minimal --component clippy,rustfmt --target wasm32-unknown-unknown
        rustup default 1.96.0
    - uses: actions/cache@v4
      with:
        path: ~/.cache/reenact
        key: ${{ runner.os }}-${{ github.job }}-${{ hashFiles('Cargo.lock', 'scripts/tools.sh', 'tests/requirements.txt') }}
    # Ubuntu's own Chromium is a snap, and Ubuntu keeps any other from making its sandbox.
    - if: runner.os == 'Linux'
      shell: bash
      run: |
        sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
        sudo mkdir -p /etc/opt/chrome_for_testing
        npm ci --silent
        cp package-lock.json node_modules/.installed
        for tool in chrome chromedriver; do
          found=$(npx --no-install browsers install "$tool@stable" --path ~/.cache/reenact/browsers --format '{{path}}')
          echo "${tool^^}=$found" >>"$GITHUB_ENV"
        done
