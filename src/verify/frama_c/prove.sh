#!/bin/sh
# Runs Frama-C's WP with whichever provers are installed. A run has no home, so Why3 must look for them anew.
why3 config detect >/dev/null || exit
provers=
for prover in alt-ergo cvc5 cvc4 z3; do
    if command -v "$prover" >/dev/null; then
        provers=$provers${provers:+,}$prover
    fi
done
frama_c=$1
shift
exec "$frama_c" -wp-prover "${provers:-none}" "$@"
