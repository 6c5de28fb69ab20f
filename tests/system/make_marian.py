"""Makes MarianMTModel folders with transformers itself, shaped as OPUS-MT's are.

Runs in the environment of env/ecosystem.yml: make_marian.py CORPUS OUT
"""

import copy
import json
import shutil
import sys
from pathlib import Path

import sentencepiece
import torch
from transformers import MarianConfig, MarianMTModel, MarianTokenizer

corpus, out = map(Path, sys.argv[1:])
sources, targets = (
    (corpus / f"train.{side}").read_text().splitlines()[:2000] for side in ("en", "de")
)
pieces = {"</s>": None, "<unk>": None, ">>deu<<": None, ">>nds<<": None}
for name, lines in ("source", sources), ("target", targets):
    with (out / f"{name}.spm").open("wb") as file:
        sentencepiece.SentencePieceTrainer.train(
            sentence_iterator=iter(lines), model_writer=file, vocab_size=150, minloglevel=2
        )
    segmenter = sentencepiece.SentencePieceProcessor(str(out / f"{name}.spm"))
    pieces |= dict.fromkeys(map(segmenter.id_to_piece, range(3, len(segmenter))))
vocabulary = {piece: index for index, piece in enumerate([*pieces, "<pad>"])}
(out / "vocab.json").write_text(json.dumps(vocabulary))
tokenizer = MarianTokenizer(
    *(str(out / name) for name in ("source.spm", "target.spm", "vocab.json"))
)

pad = vocabulary["<pad>"]
torch.manual_seed(1)
model = MarianMTModel(
    MarianConfig(
        vocab_size=len(vocabulary),
        pad_token_id=pad,
        decoder_start_token_id=pad,
        d_model=48,
        encoder_layers=2,
        decoder_layers=1,
        encoder_attention_heads=4,
        decoder_attention_heads=4,
        encoder_ffn_dim=64,
        decoder_ffn_dim=64,
        activation_function="swish",
        scale_embedding=True,
        max_position_embeddings=512,
        init_std=0.1,
    )
)
model.generation_config.bad_words_ids = [[pad]]
model.final_logits_bias.normal_(std=0.3)

# A little training makes the output depend on the input, and moves every bias and gain.
optimizer = torch.optim.Adam(model.parameters(), 0.005)
for first in range(0, len(sources), 20):
    tagged = [f">>deu<< {line}" for line in sources[first : first + 20]]
    batch = tokenizer(
        tagged, text_target=targets[first : first + 20], padding=True, return_tensors="pt"
    )
    batch["labels"][batch["labels"] == pad] = -100
    optimizer.zero_grad()
    model(**batch).loss.backward()
    optimizer.step()


def save(name):
    model.save_pretrained(out / name)
    tokenizer.save_pretrained(out / name)


def save_pickled(name, state, **options):
    shutil.copytree(out / "published", out / name, ignore=shutil.ignore_patterns("*.safetensors"))
    torch.save(state, out / name / "pytorch_model.bin", **options)


save("fine-tuned")  # training has moved the embedding that the decoder starts from
model.get_input_embeddings().weight.data[pad] = 0
model.final_logits_bias[0, pad] = 7  # so likely that search must keep it out
save("published")
save_pickled("zipped", model.state_dict())
save_pickled("unzipped", model.state_dict(), _use_new_zipfile_serialization=False)
save_pickled("parameters", model.state_dict(keep_vars=True), pickle_protocol=4)
save_pickled("stray-head", model.state_dict() | {"lm_head.weight": torch.randn(pad + 1, 48)})

published = model
model, plain = copy.deepcopy(published), copy.deepcopy(tokenizer)
tokenizer.add_tokens(["<NAME>", "at"])
model.resize_token_embeddings(len(tokenizer), mean_resizing=False)
model.final_logits_bias[0, pad + 1 :] = -9
save("added")

model, tokenizer = published, plain
model.half()
save("half")
save_pickled("half-zipped", model.state_dict())
