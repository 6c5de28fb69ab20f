# WMT14 English-German: the paper's training data, newstest2013 and newstest2014.
format_version: 1
credit: The data of the WMT14 news translation task (Bojar et al. 2014), under its corpora's terms.
downloads:
  - url: https://www.statmt.org/wmt13/training-parallel-europarl-v7.tgz
    members: [training/europarl-v7.de-en.en, training/europarl-v7.de-en.de]
  - url: https://www.statmt.org/wmt13/training-parallel-commoncrawl.tgz
    members: [commoncrawl.de-en.en, commoncrawl.de-en.de]
  - url: https://www.statmt.org/wmt14/training-parallel-nc-v9.tgz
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
