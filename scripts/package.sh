#!/usr/bin/env bash
# Packs what is built in dist/ into packages/: the extension for the Web Store, and the command.
set -euo pipefail
cd "$(dirname "$0")/.."

version=$(node -p "require('./dist/manifest.json').version")
command=reenact-$version-$(uname -s | tr '[:upper:]' '[:lower:]')-$(uname -m)
out=${1:-$PWD/packages}
stage=$(mktemp -d)
trap 'rm -rf "$stage"' EXIT
mkdir -p "$out" "$stage/$command"

rm -f "$out/reenact-extension-$version.zip"
(cd dist && zip -q -r -9 -X "$out/reenact-extension-$version.zip" . -x 'bin/*')
cp dist/bin/reenact README.md LICENSE-* "$stage/$command/"
cp -R docs "$stage/$command/"
tar -czf "$out/$command.tar.gz" -C "$stage" "$command"
printf '%s\n' "$out/reenact-extension-$version.zip" "$out/$command.tar.gz"
