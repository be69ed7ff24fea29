#!/bin/sh
# Starts the helper that lies beside it. mutmake fills in the words between double at-signs.
exec @@java@@ -XX:+UseSerialGC -XX:TieredStopAtLevel=1 -XX:-UsePerfData -Xmn128m -Dfile.encoding=UTF-8 \
    -cp "${0%/*}/helper.jar":@@tools@@ mutmake.javac.Service "$@"
