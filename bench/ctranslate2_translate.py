"""Beam 4 in CTranslate2, from text to text. Prints the seconds that its search alone took.

Runs in the environment of env/ecosystem.yml:
ctranslate2_translate.py MODEL_FOLDER SPM_FOLDER SOURCES OUT COMPUTE_TYPE
"""

import json
import os
import sys
import time
from pathlib import Path

sys.modules["torch"] = sys.modules["transformers"] = None  # type: ignore[assignment]  # slow to load

import ctranslate2  # noqa: E402
from sentencepiece import SentencePieceProcessor  # noqa: E402

model, spm, sources, out, compute_type = sys.argv[1:]
source, target = (SentencePieceProcessor(f"{spm}/{side}.spm") for side in ("source", "target"))
lines = source.encode(Path(sources).read_text().splitlines(), out_type=str)
# attend's export has CTranslate2 add </s>. The converter's leaves that to the caller.
end = [] if json.loads(Path(model, "config.json").read_text())["add_source_eos"] else ["</s>"]
cores = len(os.sched_getaffinity(0))
translator = ctranslate2.Translator(
    model, compute_type=compute_type, inter_threads=cores, intra_threads=1
)
start = time.monotonic()
results = translator.translate_batch(
    [pieces + end for pieces in lines], beam_size=4, max_batch_size=1024, batch_type="tokens"
)
print(time.monotonic() - start)
Path(out).write_text("".join(target.decode(result.hypotheses[0]) + "\n" for result in results))
