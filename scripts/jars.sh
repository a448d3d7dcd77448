#!/usr/bin/env bash
# jars.sh NAME GROUP:ARTIFACT:VERSION...
# Download these from Maven Central with their dependencies, once, and print their folder.
set -euo pipefail

JARS=${XDG_CACHE_HOME:-$HOME/.cache}/stream-er/$1
if [[ ! -d $JARS ]]; then
  command -v mvn >/dev/null || { echo "Maven (mvn) is needed to download $1" >&2 && exit 1; }
  echo "Downloading $1 from Maven Central, once" >&2
  mkdir -p "$(dirname "$JARS")"
  work=$(mktemp -d "$JARS.XXXXXX")
  trap 'rm -rf "$work"' EXIT
  {
    echo "<project><modelVersion>4.0.0</modelVersion>"
    echo "<groupId>local</groupId><artifactId>jars</artifactId><version>1</version><dependencies>"
    for wanted in "${@:2}"; do
      IFS=: read -r group artifact version <<<"$wanted"
      echo "<dependency><groupId>$group</groupId><artifactId>$artifact</artifactId>"
      echo "<version>$version</version></dependency>"
    done
    echo "</dependencies></project>"
  } >"$work/pom.xml"
  mvn -q -B -f "$work/pom.xml" dependency:copy-dependencies -DoutputDirectory="$work/jars" >&2
  [[ -d $JARS ]] || mv "$work/jars" "$JARS" # only a whole download gets the final name
fi
echo "$JARS"
