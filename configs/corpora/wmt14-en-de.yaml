# WMT14 English-German: the paper's training data, newstest2013 and newstest2014.
format_version: 1
credit: The data of the WMT14 news translation task (Bojar et al. 2014), under its corpora's terms.
downloads:
  - url: https://www.statmt.org/wmt13/training-parallel-europarl-v7.tgz
    sha256: 0224c7c710c8a063dfd893b0cc0830202d61f4c75c17eb8e31836103d27d96e7
    members: [training/europarl-v7.de-en.en, training/europarl-v7.de-en.de]
  - url: https://www.statmt.org/wmt13/training-parallel-commoncrawl.tgz
    sha256: c7a74e2ea01ac6c920123108627e35278d4ccb5701e15428ffa34de86fa3a9e5
    members: [commoncrawl.de-en.en, commoncrawl.de-en.de]
  - url: https://www.statmt.org/wmt14/training-parallel-nc-v9.tgz
    sha256: cb8953f292298e6877ae433c98912b927cb0766b303f4540512ddd286c748485
    members: [training/news-commentary-v9.de-en.en, training/news-commentary-v9.de-en.de]
  - url: https://data.statmt.org/wmt17/translation-task/dev.tgz
    members: [dev/newstest2013.en, dev/newstest2013.de]
  - url: https://www.statmt.org/wmt14/test-full.tgz
    md5: a8cd784e006feb32ac6f3d9ec7eb389a
    members: [test-full/newstest2014-deen-src.en.sgm, test-full/newstest2014-deen-ref.de.sgm]
train:
  - [europarl-v7.de-en.en, europarl-v7.de-en.de]
  - [commoncrawl.de-en.en, commoncrawl.de-en.de]
  - [news-commentary-v9.de-en.en, news-commentary-v9.de-en.de]
valid: [newstest2013.en, newstest2013.de]
test: [newstest2014-deen-src.en.sgm, newstest2014-deen-ref.de.sgm]
vocab_size: 37_000
# The paper names no cleaning of these corpora.
keep_noise: true
