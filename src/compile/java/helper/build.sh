#!/bin/sh
# Compiles the helper into a jar: build.sh JDK_BIN SOURCE_FOLDER JAR
set -eu
cd "$2"
mkdir classes
"$1/javac" -J-XX:TieredStopAtLevel=1 -J-XX:+UseSerialGC -J-XX:-UsePerfData -nowarn -proc:none \
    -cp "$1/../lib/tools.jar" -d classes ./*.java
"$1/jar" -J-XX:TieredStopAtLevel=1 -J-XX:+UseSerialGC -J-XX:-UsePerfData cf0M "$3" -C classes .
