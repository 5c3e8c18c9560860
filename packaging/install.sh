#!/bin/sh
# Installs the clmux files that lie beside this script, or removes them again.
# It keeps a record with checksums, and changes only files that the record shows to be its own.
set -eu
umask 022

usage() {
	cat <<-EOF
		Usage: [VARIABLE=VALUE...] $0 [--uninstall]
		  PREFIX    where to install (/usr/local)
		  LIBDIR    the library's folder, absolute or under PREFIX (lib)
		  DESTDIR   a staging folder that goes before every path
		  LDCONFIG  the command that refreshes the library cache (ldconfig)
	EOF
}

fail() {
	printf 'clmux: %s\n' "$@" >&2
	exit 1
}

tidy() { printf '%s\n' "$1" | sed 's|//*|/|g; s|/$||'; }
exists() { [ -e "$1" ] || [ -L "$1" ]; }

# fingerprint PATH follows links, because every loader's links have the same targets.
fingerprint() { if [ -f "$DESTDIR$1" ]; then cksum <"$DESTDIR$1" | tr ' ' -; else echo none; fi; }

# The record's lines are "FINGERPRINT PATH" and "folder PATH". A dangling link counts as ours if its path is recorded.
is_ours() {
	[ -f "$DESTDIR$record" ] || return 1
	if [ -e "$DESTDIR$1" ]; then
		grep -qxF -e "$(fingerprint "$1") $1" "$DESTDIR$record"
	else
		cut -d ' ' -f 2- "$DESTDIR$record" | grep -qxF -e "$1"
	fi
}

# each_file COMMAND runs COMMAND SOURCE TARGET. The order puts each link after its target.
each_file() {
	while IFS= read -r name; do
		case $name in
		lib/*) "$1" "$tree/$name" "$LIBDIR/${name#lib/}" ;;
		*) "$1" "$tree/$name" "$PREFIX/$name" ;;
		esac
	done <<-EOF
		$(cd "$tree" && find bin lib share ! -type d | LC_ALL=C sort -r)
	EOF
}

print_if_foreign() { ! exists "$DESTDIR$2" || is_ours "$2" || printf '  %s\n' "$DESTDIR$2"; }

# Any other libOpenCL.so.1* in the folder counts: ldconfig points the link at the highest name.
refuse_to_clobber() {
	foreign=$({
		each_file print_if_foreign
		for file in "$DESTDIR$LIBDIR"/libOpenCL.so.1*; do print_if_foreign - "${file#"$DESTDIR"}"; done
	} | sort -u)
	[ -z "$foreign" ] || fail "these files are in the way, and this script did not put them there:$newline$foreign" \
		"nothing was installed. Remove the package that owns them, or choose another PREFIX or LIBDIR."
}

# make_folder PATH prints the record's lines for the folders that it makes.
make_folder() {
	[ ! -d "$DESTDIR$1/" ] || return 0
	make_folder "${1%/*}"
	mkdir "$DESTDIR$1"
	printf 'folder %s\n' "$1"
}

pkg_config_path() { printf '%s\n' "$1" | sed 's/[\\ "'\''#]/\\&/g'; }

install_file() {
	make_folder "${2%/*}" >>"$DESTDIR$record"
	# Write a new file and rename it: overwriting would crash programs that have the old one mapped.
	partial=$DESTDIR${2%/*}/.clmux-partial
	rm -f "$partial"
	if [ -L "$1" ]; then
		cp -P "$1" "$partial"
	elif [ "${1##*.}" = pc ]; then
		printf 'prefix=%s\nlibdir=%s\n' "$(pkg_config_path "$PREFIX")" "$(pkg_config_path "$LIBDIR")" >"$partial"
		sed '/^prefix=/d; /^libdir=/d' "$1" >>"$partial"
	else
		cat "$1" >"$partial"
		case $1 in "$tree"/bin/* | *.so.*) chmod 755 "$partial" ;; esac
	fi
	line="$(fingerprint "${2%/*}/.clmux-partial") $2"
	printf '%s\n' "$line" >>"$DESTDIR$record"
	# The old links point at the new library as soon as it is renamed, so record them with its fingerprint now.
	case $2 in *.so.1.0.0) printf '%s\n' "${line%.0.0}" "${line%.1.0.0}" >>"$DESTDIR$record" ;; esac
	mv -f "$partial" "$DESTDIR$2"
	partial=
}

ldconfig() (
	PATH=$PATH:/sbin:/usr/sbin
	export LC_ALL=C # Its lists are parsed below, and it translates parts of them.
	# shellcheck disable=SC2086 # It may hold options.
	exec ${LDCONFIG:-ldconfig} "$@"
)

is_searched() {
	ldconfig -vNX 2>/dev/null | sed -n 's|^\(/.*\):\( (.*)\)\{0,1\}$|\1|p' | {
		while IFS= read -r folder; do [ ! "$folder" -ef "$1" ] || return 0; done
		return 1
	}
}

refresh_cache() { ldconfig || echo 'clmux: run ldconfig as root to finish.' >&2; }

# The cache lists each name in search order, with the architecture in brackets.
rival_in_cache() {
	ldconfig -p 2>/dev/null | sed -n 's/^[[:space:]]*libOpenCL\.so\.1 (\(.*\)) => /\1|/p' | {
		seen=$newline
		while IFS='|' read -r kind path; do
			if [ "$path" -ef "$LIBDIR/libOpenCL.so.1" ]; then
				printf '%s' "$seen" | grep -m 1 -F -e "$kind|" | cut -d '|' -f 2-
				return
			fi
			seen=$seen$kind\|$path$newline
		done
		return 1
	}
}

say_whether_used() {
	if is_searched "$LIBDIR"; then refresh_cache; fi
	if ! rival=$(rival_in_cache); then
		echo "Programs will NOT use it yet: it is not in the dynamic linker's cache."
	elif [ -n "$rival" ]; then
		printf 'Programs will NOT use it yet: the dynamic linker finds %s first.\n' "$rival"
	else
		echo 'Programs that start from now on will use it.'
		return
	fi
	cat <<-EOF
		  For one program:   clmux run PROGRAM, or put $LIBDIR in LD_LIBRARY_PATH
		  For all programs:  write $LIBDIR in /etc/ld.so.conf.d/00-clmux.conf, then run ldconfig
	EOF
}

install_all() {
	tree=$(CDPATH='' cd -- "$(dirname -- "$0")" && pwd)
	[ -f "$tree/lib/libOpenCL.so.1" ] || fail "there is no build beside $0; use make install."
	refuse_to_clobber
	[ -z "$DESTDIR" ] || mkdir -p "$DESTDIR"
	folders=$(set -e && make_folder "${record%/*}")
	printf '%s' "${folders:+$folders$newline}" >>"$DESTDIR$record"
	partial=
	trap '[ -z "$partial" ] || rm -f "$partial"' EXIT
	each_file install_file
	LC_ALL=C sort -u -o "$DESTDIR$record" "$DESTDIR$record"
	printf 'Installed clmux in %s, with the library in %s.\n' "$DESTDIR${PREFIX:-/}" "$DESTDIR$LIBDIR"
	[ -n "$DESTDIR" ] || say_whether_used
}

uninstall_all() {
	[ -f "$DESTDIR$record" ] || fail "nothing was removed: there is no $DESTDIR$record." \
		"give the PREFIX and DESTDIR that you installed with."
	# Sorting puts each link before its target, so the link's fingerprint is checked while the target still exists.
	files=$(grep -v '^folder ' "$DESTDIR$record" | cut -d ' ' -f 2- | LC_ALL=C sort -u)
	folders=$(sed -n 's/^folder //p' "$DESTDIR$record" | LC_ALL=C sort -r)
	cached=
	while IFS= read -r path; do
		if [ -z "$path" ] || ! exists "$DESTDIR$path"; then continue; fi
		if ! is_ours "$path"; then
			printf 'clmux: kept %s, which has changed since it was installed.\n' "$DESTDIR$path" >&2
			continue
		fi
		if [ -z "$DESTDIR" ] && [ "${path##*/}" = libOpenCL.so.1 ] && is_searched "${path%/*}"; then cached=yes; fi
		rm -f "$DESTDIR$path"
	done <<-EOF
		$files
	EOF
	rm -f "$DESTDIR$record"
	printf '%s\n' "$folders" | while IFS= read -r path; do
		[ -z "$path" ] || rmdir "$DESTDIR$path" 2>/dev/null || true
	done
	[ -z "$cached" ] || refresh_cache
	printf 'Removed clmux from %s.\n' "$DESTDIR${PREFIX:-/}"
}

newline='
'
DESTDIR=${DESTDIR:-} PREFIX=${PREFIX:-/usr/local} LIBDIR=${LIBDIR:-lib}
case $PREFIX$LIBDIR in *"$newline"*) fail "PREFIX and LIBDIR cannot hold a line break." ;; esac
case $PREFIX in /*) ;; *) fail "PREFIX must be an absolute path, not $PREFIX." ;; esac
case $LIBDIR in /*) ;; *) LIBDIR=$PREFIX/$LIBDIR ;; esac
PREFIX=$(tidy "$PREFIX") LIBDIR=$(tidy "$LIBDIR")
record=$PREFIX/share/clmux/installed

case $* in
'') install_all ;;
--uninstall) uninstall_all ;;
-h | --help) usage ;;
*) usage >&2 && exit 2 ;;
esac
