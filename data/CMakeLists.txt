add_library(attend_data STATIC
  batch_plan.cpp
  corpus.cpp
  dataset.cpp
  epoch_order.cpp
  loader.cpp
  manifest.cpp
  mapped_file.cpp
  shard.cpp
  synthetic.cpp
  fetch/description.cpp
  fetch/fetch.cpp
  fetch/fetched_corpus.cpp
  fetch/transfer.cpp
  fetch/unpack.cpp
  prepare/audit.cpp
  prepare/choose_vocabulary.cpp
  prepare/cleaner.cpp
  prepare/corpus_writer.cpp
  prepare/encoding_pool.cpp
  prepare/parallel_text.cpp
  prepare/prepare.cpp
  prepare/validation_text.cpp
  text/archive.cpp
  text/byte_stream.cpp
  text/decompress.cpp
  text/encoding.cpp
  text/line_reader.cpp
  text/markup.cpp
  text/pair_reader.cpp
  text/sentence_reader.cpp
  text/utf8.cpp
  vocabulary/encoder.cpp
  vocabulary/learn_bpe.cpp
  vocabulary/segmenter.cpp
  vocabulary/vocabulary.cpp
  vocabulary/word_list.cpp)
embed_yaml(attend_data shipped_corpora data/fetch/description.h configs/corpora)
target_link_libraries(attend_data
  PUBLIC attend_core
  PRIVATE CURL::libcurl ICU::uc LibArchive::LibArchive OpenSSL::Crypto SentencePiece Utf8Proc
          yaml-cpp::yaml-cpp ZLIB::ZLIB)
