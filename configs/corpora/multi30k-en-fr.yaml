# Multi30k English-French: 29,000 descriptions of pictures.
format_version: 1
credit: Multi30k (Elliott et al. 2016, 2017), for research and teaching.
downloads:
  - url: https://raw.githubusercontent.com/multi30k/dataset/a3d2e0d/data/task1/raw/train.en.gz
    sha256: d79cfa999dd4c51d2cb42499b6796d5a882c3a8a961923c25a898c90f8bbd56f
  - url: https://raw.githubusercontent.com/multi30k/dataset/a3d2e0d/data/task1/raw/train.fr.gz
    sha256: 622e75069e9f4c577425c4f277116ce66e63a2401c0a2312d90073cb12379a3c
  - url: https://raw.githubusercontent.com/multi30k/dataset/a3d2e0d/data/task1/raw/val.en.gz
    sha256: 14f7d25ddd868909a9213e361768460edcacdd6ab9d1e77b92560dc10c10dc28
  - url: https://raw.githubusercontent.com/multi30k/dataset/a3d2e0d/data/task1/raw/val.fr.gz
    sha256: ca3106f1a72390591d25f6c45cb4cd39dec4cd3f123e099748a3ce5256c160e9
  - url: https://raw.githubusercontent.com/multi30k/dataset/a3d2e0d/data/task1/raw/test_2016_flickr.en.gz
    sha256: 611d361c6334bc7246101d48097c13cf5c4413c5befc793cc629934359d532d9
  - url: https://raw.githubusercontent.com/multi30k/dataset/a3d2e0d/data/task1/raw/test_2016_flickr.fr.gz
    sha256: 6d326e188d259fb1d04ac19eae3af956559b3a0b93d7635e56c90987c40c8b90
train:
  - [train.en.gz, train.fr.gz]
valid: [val.en.gz, val.fr.gz]
test: [test_2016_flickr.en.gz, test_2016_flickr.fr.gz]
vocab_size: 8000
