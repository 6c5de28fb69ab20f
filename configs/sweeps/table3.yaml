# Table 3 of the paper, for WMT14 English-German: 20 runs, scored on newstest2013 without averaging.
common:
  train.valid_beam: 4
  checkpoint.keep: 1
variations:
  base: {extends: base}
  heads-1: {extends: table3-heads-1}
  heads-4: {extends: table3-heads-4}
  heads-16: {extends: table3-heads-16}
  heads-32: {extends: table3-heads-32}
  dk-16: {extends: table3-dk-16}
  dk-32: {extends: table3-dk-32}
  layers-2: {extends: table3-layers-2}
  layers-4: {extends: table3-layers-4}
  layers-8: {extends: table3-layers-8}
  dmodel-256: {extends: table3-dmodel-256}
  dmodel-1024: {extends: table3-dmodel-1024}
  dff-1024: {extends: table3-dff-1024}
  dff-4096: {extends: table3-dff-4096}
  dropout-0: {extends: table3-dropout-0}
  dropout-0.2: {extends: table3-dropout-0.2}
  smoothing-0: {extends: table3-smoothing-0}
  smoothing-0.2: {extends: table3-smoothing-0.2}
  learned-positions: {extends: table3-learned-positions}
  big: {extends: big}
