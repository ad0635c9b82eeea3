#!/usr/bin/env bash
# archive.sh BUILD_FOLDER QT_PLUGIN_FOLDER OUT.tar.gz
# Packs the programs with every library but the C library, so that they run from any folder on another distribution.
set -euo pipefail
build=$1 qt_plugins=$2 archive=$3
stage=$(mktemp -d)
trap 'rm -rf "$stage"' EXIT
top=$stage/$(basename "$archive" .tar.gz)
libraries=$top/lib/layerline

cmake --install "$build" --prefix "$top" --strip >/dev/null
# No plugin for OpenGL: nothing is drawn with it, and it would load the other system's drivers beside these libraries.
plugins=(platforms/libqxcb.so platforms/libqoffscreen.so imageformats/libqsvg.so iconengines/libqsvgicon.so
    platforminputcontexts/libcomposeplatforminputcontextplugin.so)
for plugin in "${plugins[@]}"; do
    install -D -m 644 "$qt_plugins/$plugin" "$libraries/plugins/$plugin"
done
printf '[Paths]\nPlugins = ../lib/layerline/plugins\n' >"$top/bin/qt.conf"

fonts=(/usr/share/fonts/opentype/inter/Inter-{Regular,Medium,SemiBold,Bold}.otf
    /usr/share/fonts/truetype/dejavu/DejaVuSans.ttf)
install -D -m 644 -t "$top/share/layerline/fonts" "${fonts[@]}"

programs=("$top/bin/layerline" "$top/bin/layerline-window")
mapfile -t needed < <(ldd "${programs[@]}" "$libraries"/plugins/*/*.so | awk '$2 == "=>" { print $3 }' | sort -u)
for file in "${needed[@]}" "${fonts[@]}"; do
    package=$(dpkg-query --search "*/$(basename "$(realpath "$file")")" | awk -F '[:,]' '!/cross|-dev/ { print $1; exit }')
    [[ $package != libc6 ]] || continue
    install -D -m 644 "/usr/share/doc/$package/copyright" "$top/share/doc/layerline/bundled/$package"
    [[ $file != *.so* ]] || install -m 644 "$file" "$libraries/"
done

# Unlike a RUNPATH, a program's RPATH also serves what its libraries and plugins need, if they have no path of their own.
# shellcheck disable=SC2016 # The loader expands it.
patchelf --force-rpath --set-rpath '$ORIGIN/../lib/layerline' "${programs[@]}"
patchelf --remove-rpath "$libraries"/*.so* "$libraries"/plugins/*/*.so

tar --create --gzip --file "$archive" --owner 0 --group 0 --mode u=rwX,go=rX -C "$stage" "$(basename "$top")"
