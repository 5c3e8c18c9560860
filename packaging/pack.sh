# What pack-linux and pack-windows share: an archive must not depend on the builder's locale, time zone, umask or options.
export LC_ALL=C TZ=UTC
umask 022
unset GZIP TAR_OPTIONS ZIP ZIPOPT
: "${SOURCE_DATE_EPOCH:?must be set outside a git checkout, to seconds since 1970}"

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

# set_times FOLDER gives everything in it the commit's time.
set_times() { find "$1" -exec touch -h -d "@$SOURCE_DATE_EPOCH" {} +; }

# strip_files STRIP LIBRARY TOOL. The library keeps its symbols, which name its frames in a host's backtraces.
strip_files() {
	"$1" --strip-debug "$2"
	"$1" --strip-all "$3"
}
