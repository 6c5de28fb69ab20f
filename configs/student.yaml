# A model that Firefox's engine can run, as attend distil trains it: an SSRU decoder, a shortlist,
# and a head that has learned the word alignment, by which the engine places HTML tags. The rules of
# auto choose its size and its rates.
extends: auto
model:
  decoder_kind: ssru
train:
  deploy: bergamot
  shortlist: true
  branch_init_scale: 0.1
  guided_alignment: 0.1
