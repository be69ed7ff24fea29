#!/bin/sh
# Checks a Promela model that calls C, in a throw-away copy of the subject's folder.
# Arguments: spin, the C compiler, its flags and the linker's as @files, the model, pan's options, "--", the C files.
spin=$1 cc=$2 cflags=$3 ldflags=$4 model=$5
shift 5
build=$(mktemp -d)
refuse() { exit 97; }

"$spin" -a "$model" || refuse
[ -f pan.c ] || refuse
number=0 is_unit=
for word; do
    shift
    if [ -n "$is_unit" ]; then
        number=$((number + 1))
        "$cc" "$cflags" -w -Dmain=mutmake_main -c "$word" -o "$build/$number.o" || refuse
    elif [ "$word" = -- ]; then
        is_unit=yes
    else
        set -- "$@" "$word"
    fi
done
# From an archive the linker takes only what the model calls and does not include itself.
ar rc "$build/subject.a" "$build"/*.o || refuse
"$cc" "$cflags" -w -std=gnu11 -O0 -I. -I"$(dirname "$model")" pan.c "$build/subject.a" "$ldflags" -o "$build/pan" || refuse

rm -f ./*.trail
"$build/pan" "$@" || exit
for trail in ./*.trail; do
    if [ -f "$trail" ]; then
        echo "mutmake: the trail"
        "$build/pan" "$@" -r "$trail"
    fi
done
exit 0
