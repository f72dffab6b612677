#!/usr/bin/env bash
# Packs what is built in dist/ into packages/: the command, and unless told --command the extension for the Web Store.
set -euo pipefail
cd "$(dirname "$0")/.."

only_command=
if [ "${1:-}" = --command ]; then only_command=yes && shift; fi
version=$(node -p "require('./dist/manifest.json').version")
system=$(uname -s | tr '[:upper:]' '[:lower:]' | sed -E 's/^(mingw|msys).*/windows/')
command=reenact-$version-$system-$(uname -m)
out=${1:-$PWD/packages}
stage=$(mktemp -d)
trap 'rm -rf "$stage"' EXIT
mkdir -p "$out" "$stage/$command"

if [ -z "$only_command" ]; then
  rm -f "$out/reenact-extension-$version.zip"
  (cd dist && zip -q -r -9 -X "$out/reenact-extension-$version.zip" . -x 'bin/*')
  echo "$out/reenact-extension-$version.zip"
fi
cp dist/bin/reenact* README.md LICENSE-* "$stage/$command/"
cp -R docs skills "$stage/$command/"
tar -czf "$out/$command.tar.gz" -C "$stage" "$command"
echo "$out/$command.tar.gz"
