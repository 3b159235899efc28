#!/bin/sh
# Installs those of the named packages that are missing, on Debian or Ubuntu. Elsewhere, nothing.
set -eu
command -v dpkg-query >/dev/null && command -v apt-get >/dev/null || exit 0
# `make -j` runs several of these at once, and apt allows only one.
exec 9<"$0"
flock 9
missing=
for package in "$@"; do
    # Newer releases add t64 to some names.
    dpkg-query -W -f '${Status}\n' "$package" "${package}t64" 2>/dev/null |
        grep -q 'ok installed' || missing="$missing $package"
done
[ -n "$missing" ] || exit 0
echo "Installing:$missing"
sudo=
[ "$(id -u)" = 0 ] || sudo=sudo
$sudo apt-get update -qq
$sudo env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends $missing >/dev/null
