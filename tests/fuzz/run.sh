#!/usr/bin/env bash
# Runs libFuzzer on each parser in turn, under AddressSanitizer and UndefinedBehaviorSanitizer:
#
#   ./run exec tests/fuzz/run.sh [SECONDS_EACH [TARGET...]]
#
# What it finds lands in build/fuzz/found/. Once fixed, add it to seeds/ as a test.
set -euo pipefail
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
# shellcheck source=env/install.sh
source "$root/env/install.sh"
cd "$root"
seconds=${1:-300}
targets=("${@:2}")
((${#targets[@]} > 0)) || mapfile -t targets < <(ls tests/fuzz/seeds)

# The parsers and what they call: nothing that needs LibTorch or MPI.
install_env lint
out=build/fuzz
mkdir -p $out/found
printf '#include "%s"\n' core/{flat_layout,source_profile,source_tags,target_lengths,text_profile,base/{file_record,files,hash,json_file,log,name_cache,random,utf8}}.cpp \
  core/config/*.cpp interop/files/{marian_items,npy,pickle}.cpp data/{manifest.cpp,shortlist/shortlist.cpp,align/links.cpp,{noise,pairs,text,verbatim,verbatim/restore}/*.cpp} \
  data/fetch/{description,fetched_corpus}.cpp data/vocabulary/{segmenter,vocabularies,vocabulary,vocabulary_file,word_list}.cpp \
  checkpoint/{manifest,migrations,run_checkpoints,run_folder}.cpp score/{bleu,chrf,tokenizers,unicode}.cpp \
  tests/fuzz/{targets,fuzzer}.cpp build/cpu/{core/shipped_{configs,sweeps},data/shipped_corpora}.cpp >$out/all.cpp
ccache "$envs/lint/bin/clang++" -std=c++20 -O1 -g1 -DFMT_SHARED -DSPDLOG_FMT_EXTERNAL -I. -isystem "$ATTEND_PREFIX/include" \
  -isystem "$ATTEND_PREFIX/include/libxml2" \
  -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all -c $out/all.cpp -o $out/all.o
"$envs/lint/bin/clang++" -fsanitize=fuzzer,address,undefined $out/all.o -o $out/fuzzer.$$ \
  -L"$ATTEND_PREFIX/lib" -Wl,-rpath,"$ATTEND_PREFIX/lib" \
  -larchive -lfmt -licuuc -lsentencepiece -lxml2 -lxxhash -lyaml-cpp -lz
mv $out/fuzzer.$$ $out/fuzzer

status=0
for target in "${targets[@]}"; do
  mkdir -p "$out/corpus/$target"
  ATTEND_FUZZ=$target $out/fuzzer -max_total_time="$seconds" -timeout=10 \
    -artifact_prefix="$out/found/$target-" "$out/corpus/$target" "tests/fuzz/seeds/$target" \
    &>"$out/$target.log" || status=1
  echo "$target: $(grep -E '^(Done|SUMMARY)' "$out/$target.log")"
done
exit $status
