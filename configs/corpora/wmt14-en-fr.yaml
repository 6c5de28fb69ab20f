# WMT14 English-French: the paper's training data, newstest2013 and newstest2014.
format_version: 1
credit: The data of the WMT14 news translation task (Bojar et al. 2014), under its corpora's terms.
downloads:
  - url: https://www.statmt.org/wmt13/training-parallel-europarl-v7.tgz
    sha256: 0224c7c710c8a063dfd893b0cc0830202d61f4c75c17eb8e31836103d27d96e7
    members: [training/europarl-v7.fr-en.en, training/europarl-v7.fr-en.fr]
  - url: https://www.statmt.org/wmt13/training-parallel-commoncrawl.tgz
    sha256: c7a74e2ea01ac6c920123108627e35278d4ccb5701e15428ffa34de86fa3a9e5
    members: [commoncrawl.fr-en.en, commoncrawl.fr-en.fr]
  - url: https://www.statmt.org/wmt14/training-parallel-nc-v9.tgz
    sha256: cb8953f292298e6877ae433c98912b927cb0766b303f4540512ddd286c748485
    members: [training/news-commentary-v9.fr-en.en, training/news-commentary-v9.fr-en.fr]
  - url: https://www.statmt.org/wmt13/training-parallel-un.tgz
    members: [un/undoc.2000.fr-en.en, un/undoc.2000.fr-en.fr]
  - url: https://www.statmt.org/wmt10/training-giga-fren.tar
    members: [giga-fren.release2.fixed.en.gz, giga-fren.release2.fixed.fr.gz]
  - url: https://data.statmt.org/wmt17/translation-task/dev.tgz
    members: [dev/newstest2013.en, dev/newstest2013.fr]
  - url: https://www.statmt.org/wmt14/test-full.tgz
    md5: a8cd784e006feb32ac6f3d9ec7eb389a
    members: [test-full/newstest2014-fren-src.en.sgm, test-full/newstest2014-fren-ref.fr.sgm]
train:
  - [europarl-v7.fr-en.en, europarl-v7.fr-en.fr]
  - [commoncrawl.fr-en.en, commoncrawl.fr-en.fr]
  - [news-commentary-v9.fr-en.en, news-commentary-v9.fr-en.fr]
  - [undoc.2000.fr-en.en, undoc.2000.fr-en.fr]
  - [giga-fren.release2.fixed.en.gz, giga-fren.release2.fixed.fr.gz]
valid: [newstest2013.en, newstest2013.fr]
test: [newstest2014-fren-src.en.sgm, newstest2014-fren-ref.fr.sgm]
vocab_size: 32_000
# With a length limit of 250, this leaves about 36M of the 41M pairs: the paper's count.
max_ratio: 1.5
# The paper names no cleaning of these corpora.
keep_noise: true
