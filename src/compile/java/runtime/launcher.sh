#!/bin/sh
# Starts one suite's program. mutmake fills in the words between double at-signs.
# A warm JVM serves while this text stays the same, so it names the runtime: @@runtime@@
root=${0%/bin/*}
jars=$root/bin/.java
own=$jars/@@suite@@-patch.jar:$jars/@@suite@@.jar:$jars/0-patch.jar:$jars/0.jar
start() {
    # A helpful message would name the local variables of instrumented code.
    exec @@java@@ -XX:+IgnoreUnrecognizedVMOptions -XX:-ShowCodeDetailsInExceptionMessages -XX:+UseSerialGC \
        -XX:TieredStopAtLevel=1 -XX:-UsePerfData -XX:+DisableAttachMechanism -ea -Dfile.encoding=UTF-8 \
        -Djava.io.tmpdir="${TMPDIR:-/tmp}" -Duser.home="${HOME:-/tmp}" @@flags@@ "$@"
}
if [ -n "${MUTMAKE_WARM:-}" ]; then
    start -XX:+ExitOnOutOfMemoryError -XX:MetaspaceSize=96m -cp "$jars/runtime.jar"@@libraries@@ mutmake.Warm @@main@@ "$own"
fi
start -cp "$own:$jars/runtime.jar"@@libraries@@ @@main@@ "$@"
