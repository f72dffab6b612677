#!/usr/bin/env bash
# usage: site.sh PAGES OUT. Copies the pages, and unpacks the npm packages of their packages.txt into OUT/lib.
set -euo pipefail
# shellcheck source=scripts/tools.sh
. "$(dirname "$0")/../../../scripts/tools.sh"
mkdir -p "$2"
cp "$1"/*.html "$2"
while read -r package; do
  unpack_package "$package" "$2/lib/${package%@*}"
done <"$1/packages.txt"
# AdminLTE's package leaves out the scripts that its pages load.
mkdir -p "$2/lib/admin-lte/plugins"
ln -sfn ../../jquery/dist "$2/lib/admin-lte/plugins/jquery"
ln -sfn ../../bootstrap/dist "$2/lib/admin-lte/plugins/bootstrap"
ln -sfn ../../jquery-ui-dist "$2/lib/admin-lte/plugins/jquery-ui"
