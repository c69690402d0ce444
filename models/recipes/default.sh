#!/usr/bin/env bash
# Rebuilds the default bundle: default.sh DATA BUNDLE. DATA is a folder that `medlode download` filled.
set -euo pipefail
data=$1 bundle=$2

if [[ ! -f "$data/words/paths-1000.txt" || ! -f "$data/words/vectors-100.txt" ]]; then
    # Chemistry is thin in the abstracts, so the corpora's text is added, without labels or test splits.
    medlode induce "$data/abstracts" -o "$data/words" --clusters 1000 --dimensions 100 \
        --corpus "$data/chemdner/training.abstracts.txt" --corpus "$data/chemdner/development.abstracts.txt" \
        --corpus "$data/bc2gm/train/train.in" --corpus "$data/s800/SPECIES_Train.PubTator"
fi
medlode train "$(dirname "$0")/default.toml" --data "$data" --cache "$data/fits" -o "$bundle"
