# What pack-linux and pack-windows share: nothing of the builder's may reach an archive.
export LC_ALL=C TZ=UTC
umask 022
unset GZIP TAR_OPTIONS ZIP ZIPOPT
: "${SOURCE_DATE_EPOCH:?must be set outside a git checkout, to seconds since 1970}"

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

# set_times FOLDER gives everything in it the commit's time.
set_times() { find "$1" -exec touch -h -d "@$SOURCE_DATE_EPOCH" {} +; }

# strip_files STRIP HOW FILE... Without --preserve-dates, a Windows file's header would get the present time.
strip_files() {
	program=$1
	shift
	"$program" --preserve-dates "$@"
}
