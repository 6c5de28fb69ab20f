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
  pairs/columns.cpp
  pairs/json_lines.cpp
  pairs/pair_reader.cpp
  pairs/rows.cpp
  pairs/table.cpp
  pairs/tmx.cpp
  pairs/tmx_units.cpp
  pairs/two_files.cpp
  prepare/audit.cpp
  prepare/choose_vocabulary.cpp
  prepare/cleaner.cpp
  prepare/corpus_writer.cpp
  prepare/encoding_pool.cpp
  prepare/evaluation_audit.cpp
  prepare/evaluation_text.cpp
  prepare/header_check.cpp
  prepare/held_out.cpp
  prepare/parallel_text.cpp
  prepare/prepare.cpp
  text/archive.cpp
  text/byte_stream.cpp
  text/characters.cpp
  text/decompress.cpp
  text/encoding.cpp
  text/line_reader.cpp
  text/markup.cpp
  text/other_formats.cpp
  text/sentence_reader.cpp
  text/sentence_splitter.cpp
  text/utf8.cpp
  vocabulary/encoder.cpp
  vocabulary/learn_segmenter.cpp
  vocabulary/nfc_rules.cpp
  vocabulary/segmenter.cpp
  vocabulary/vocabulary.cpp
  vocabulary/word_list.cpp)
embed_yaml(attend_data shipped_corpora data/fetch/description.h configs/corpora)
target_link_libraries(attend_data
  PUBLIC attend_core
  PRIVATE CURL::libcurl ICU::uc LibArchive::LibArchive LibXml2::LibXml2 OpenSSL::Crypto
          SentencePiece Spirit Utf8Proc yaml-cpp::yaml-cpp ZLIB::ZLIB)
