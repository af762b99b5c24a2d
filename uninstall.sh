#!/bin/sh
# Removes what install.sh installed, and nothing else. Projects and settings stay.
set -eu

fail() {
    printf 'error: %s\n' "$1" >&2
    exit 2
}

prefix=${HOME:+$HOME/.local}
while [ $# -gt 0 ]; do
    case $1 in
        --prefix=*) prefix=${1#*=} ;;
        --prefix)
            [ $# -gt 1 ] || fail "--prefix needs a value."
            prefix=$2
            shift
            ;;
        # Bash Hank's script asked first, and its users' scripts pass this.
        -y | --yes) ;;
        -h | --help) echo 'Usage: uninstall.sh [--prefix DIR]    Removes hank from DIR/bin [default: ~/.local]' && exit ;;
        *) fail "unknown argument $1. See uninstall.sh --help." ;;
    esac
    shift
done
[ -n "$prefix" ] || fail "there is no folder to uninstall from. Name one with --prefix DIR."
case $prefix in /*) ;; \~/*) prefix=$HOME/${prefix#*/} ;; *) prefix=$PWD/$prefix ;; esac

bin=${prefix%/}/bin
share=${prefix%/}/share/hank
if [ ! -f "$share/checksum" ]; then
    printf 'install.sh has installed nothing in %s.\n' "$bin"
    exit
fi

for name in hank-enable hank-enable-ci hank-setup hank-import hank-dash hank; do
    if [ "$(readlink "$bin/$name" || :)" = hank ] ||
        { [ "$name" = hank ] && [ -f "$bin/hank" ] && [ "$(cksum <"$bin/hank")" = "$(cat "$share/checksum")" ]; }; then
        rm -f "$bin/$name"
        printf 'Removed %s\n' "$bin/$name"
    elif [ -e "$bin/$name" ]; then
        printf 'Left %s, which is not what install.sh put there.\n' "$bin/$name"
    fi
done
rm -f "$share/checksum"
if [ -d "$share/replaced" ]; then
    printf 'What install.sh replaced is still in %s.\n' "$share/replaced"
fi
rmdir "$share" "${share%/*}" 2>/dev/null || :
