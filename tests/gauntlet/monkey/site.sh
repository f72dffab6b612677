#!/usr/bin/env bash
# usage: site.sh PAGES OUT. Copies the pages, and unpacks the npm packages of their packages.txt into OUT/lib.
set -euo pipefail
mkdir -p "$2"
cp "$1"/*.html "$2"
while read -r package; do
  folder=$2/lib/${package%@*}
  [ -f "$folder/package.json" ] && continue
  mkdir -p "$folder"
  (cd "$folder" && tar -xzf "$(npm pack --silent "$package")" --strip-components 1 && rm ./*.tgz)
done <"$1/packages.txt"
# AdminLTE's package leaves out the scripts that its pages load.
mkdir -p "$2/lib/admin-lte/plugins"
ln -sfn ../../jquery/dist "$2/lib/admin-lte/plugins/jquery"
ln -sfn ../../bootstrap/dist "$2/lib/admin-lte/plugins/bootstrap"
ln -sfn ../../jquery-ui-dist "$2/lib/admin-lte/plugins/jquery-ui"
