#!/bin/sh
# Installs `scholion` and `av`, with their man pages and completions, under ~/.local or --prefix.
#   install.sh ARCHIVE [--sha256 SUM]    from a path or a URL; the sum is in ARCHIVE.sha256 unless it is given
#   install.sh [--git URL]               from source: that repo, or the checkout that holds this script
set -eu

fail() {
    echo "error: $1" >&2
    echo "hint: $2" >&2
    exit "${3:-1}"
}
usage="install.sh [ARCHIVE [--sha256 SUM] | --git URL] [--prefix FOLDER]"

prefix=${PREFIX:-$HOME/.local} archive='' sum='' git=''
while [ $# -gt 0 ]; do
    case $1 in
        -h | --help) echo "usage: $usage" && exit 0 ;;
        --prefix | --sha256 | --git) [ $# -ge 2 ] || fail "$1 takes a value" "$usage" 2 ;;
        -*) fail "$1 is not an option" "$usage" 2 ;;
        *) [ -z "$archive" ] || fail "more than one archive is named" "$usage" 2 ;;
    esac
    case $1 in
        --prefix) prefix=$2 && shift ;;
        --sha256) sum=$2 && shift ;;
        --git) git=$2 && shift ;;
        *) archive=$1 ;;
    esac
    shift
done

stage=$(mktemp -d)
trap 'rm -rf "$stage"' EXIT
mkdir "$stage/files"

get() {
    case $1 in
        *://*) curl -fsSL --proto-redir =https -o "$2" "$1" ;;
        *) cp -- "$1" "$2" ;;
    esac
}

if [ -n "$archive" ]; then
    get "$archive" "$stage/archive" || fail "cannot get $archive" "check the path or the URL"
    if [ -z "$sum" ]; then
        get "$archive.sha256" "$stage/sum" || fail "cannot get $archive.sha256" "put it beside the archive, or pass --sha256"
        sum=$(cat "$stage/sum")
    fi
    expected=$(printf '%s\n' "$sum" | grep -oE '[0-9a-fA-F]{64}' | head -n 1 | tr 'A-F' 'a-f')
    found=$(if command -v sha256sum >/dev/null; then sha256sum; else shasum -a 256; fi <"$stage/archive")
    [ "$expected" = "${found%% *}" ] || fail "$archive does not match its SHA-256 sum" "nothing was installed; get both again"
    tar -xzf "$stage/archive" -C "$stage/files" --strip-components 1 --no-same-owner
else
    command -v cargo >/dev/null || fail "there is no cargo to build with" "install Rust 1.95, or name a release archive"
    if [ -n "$git" ]; then set -- --git "$git" scholion; else set -- --path "$(dirname "$0")/../crates/scholion"; fi
    PATH=$PATH:$stage/files/bin cargo install --locked --no-track --root "$stage/files" "$@"
    "$stage/files/bin/av" generate share "$stage/files/share"
fi
version=$("$stage/files/bin/av" --version) || fail "the program does not run here" "use the archive for this platform, or build from source"

mkdir -p "$prefix/bin" "$prefix/share"
cp -R "$stage/files/share/." "$prefix/share/"
# By renaming, since hooks and a server may be running the old ones.
cp "$stage/files/bin/scholion" "$prefix/bin/.scholion.new"
ln -f "$prefix/bin/.scholion.new" "$prefix/bin/.av.new"
for name in scholion av; do mv -f "$prefix/bin/.$name.new" "$prefix/bin/$name"; done

echo "Installed $version in $prefix/bin. Try it: av demo"
case :$PATH: in
    *":$prefix/bin:"*) ;;
    *) echo "Add $prefix/bin to your PATH first" ;;
esac
