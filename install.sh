#!/bin/sh
# Installs hank and its five other names. See docs/setup.md.
set -eu

usage() {
    cat <<'END'
Usage: install.sh [install|uninstall] [--prefix DIR] [--binary FILE]

  --prefix DIR    install in DIR/bin [default: ~/.local]
  --binary FILE   install this binary [default: a `hank` beside this script, else one built with cargo]
END
}

fail() {
    printf 'error: %s\n' "$2" >&2
    exit "$1"
}

here=$(CDPATH='' cd -- "$(dirname -- "$0")" && pwd)
prefix=${HOME:+$HOME/.local}
binary=
action=install
while [ $# -gt 0 ]; do
    case $1 in
        install | uninstall) action=$1 ;;
        --prefix=*) prefix=${1#*=} ;;
        --binary=*) binary=${1#*=} ;;
        --prefix | --binary)
            [ $# -gt 1 ] || fail 2 "$1 needs a value."
            if [ "$1" = --prefix ]; then prefix=$2; else binary=$2; fi
            shift
            ;;
        -h | --help) usage && exit ;;
        *) fail 2 "unknown argument $1. See install.sh --help." ;;
    esac
    shift
done
[ -n "$prefix" ] || fail 2 "there is no folder to install in. Name one with --prefix DIR."
case $prefix in /*) ;; \~/*) prefix=$HOME/${prefix#*/} ;; *) prefix=$PWD/$prefix ;; esac
[ "$action" = install ] || exec sh "$here/uninstall.sh" --prefix "$prefix"

bin=${prefix%/}/bin
share=${prefix%/}/share/hank
names='hank-enable hank-enable-ci hank-setup hank-import hank-dash'
scratch=$(mktemp -d)
trap 'rm -rf "$scratch" "$bin/.hank-new-$$"' EXIT
trap 'exit 130' INT TERM HUP

if [ -n "$binary" ]; then
    case $binary in /*) ;; *) binary=$PWD/$binary ;; esac
elif [ -f "$here/hank" ]; then
    binary=$here/hank
elif command -v cargo >/dev/null; then
    echo "Building hank. The first time, this takes a few minutes." >&2
    # With its folder on the PATH, cargo gives no advice about adding it.
    PATH=$PATH:$scratch/bin cargo install --locked --no-track --path "$here" --root "$scratch" --bin hank ||
        fail 1 "the build failed. hank needs Rust 1.95 or later."
    binary=$scratch/bin/hank
elif [ -f "$here/target/release/hank" ]; then
    binary=$here/target/release/hank
else
    fail 1 "cargo is not on your PATH. Install Rust from https://rustup.rs, or name a built hank with --binary FILE."
fi

# The new binary is tried beside its place, and then renamed, so a run that is going on keeps the old one.
[ -f "$binary" ] || fail 1 "$binary does not exist. Check the path."
mkdir -p "$bin"
cp "$binary" "$bin/.hank-new-$$"
chmod 755 "$bin/.hank-new-$$"
version=$("$bin/.hank-new-$$" --version 2>/dev/null </dev/null) || version=
case $version in
    'hank '*) ;;
    *)
        if xattr -p com.apple.quarantine "$binary" >/dev/null 2>&1; then
            fail 1 "macOS will not run $binary, because it is marked as a download and Apple has not notarised it.
If you trust it, remove the mark, and run install.sh again:
  xattr -d com.apple.quarantine '$binary'"
        fi
        fail 1 "$binary is not a hank that runs on this machine."
        ;;
esac

# Moves a file that this script did not install out of the way.
set_aside() {
    [ -e "$bin/$1" ] || [ -L "$bin/$1" ] || return 0
    what='a file that install.sh did not put there'
    if [ "$(head -c 2 "$bin/$1" 2>/dev/null)" = '#!' ] && grep -qi hank "$bin/$1"; then
        what="bash Hank's launcher"
    fi
    mkdir -p "$share/replaced"
    copy=$share/replaced/$1
    while [ -e "$copy" ] || [ -L "$copy" ]; do copy=$copy.new; done
    mv "$bin/$1" "$copy"
    printf 'Replaced %s, %s. It is now %s.\n' "$bin/$1" "$what" "$copy"
}

mkdir -p "$share"
if ! { [ -f "$bin/hank" ] && [ -f "$share/checksum" ] && [ "$(cksum <"$bin/hank")" = "$(cat "$share/checksum")" ]; }; then
    set_aside hank
fi
cksum <"$bin/.hank-new-$$" >"$share/checksum"
mv -f "$bin/.hank-new-$$" "$bin/hank"
for name in $names; do
    [ "$(readlink "$bin/$name" || :)" != hank ] || continue
    set_aside "$name"
    ln -s hank "$bin/$name"
done

printf 'Installed %s in %s, also as %s.\n' "$version" "$bin" "$names"
case :$PATH: in
    *:"$bin":* | *:"$bin"/:*)
        first=$(command -v hank)
        [ "$(cksum <"$first")" = "$(cat "$share/checksum")" ] ||
            printf '%s comes first on your PATH. Remove it, or put %s before it.\n' "$first" "$bin"
        ;;
    *) printf "Add it to your PATH: export PATH=\"%s:\$PATH\"\n" "$bin" ;;
esac
echo 'Try it with no account: hank demo'
