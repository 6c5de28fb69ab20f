add_library(attend_data STATIC
  batch_plan.cpp
  corpus.cpp
  corpus_writer.cpp
  dataset.cpp
  gzip_check.cpp
  learn_bpe.cpp
  line_reader.cpp
  loader.cpp
  manifest.cpp
  mapped_file.cpp
  pair_reader.cpp
  prepare.cpp
  segmenter.cpp
  shard.cpp
  utf8.cpp
  vocabulary.cpp)
target_link_libraries(attend_data
  PUBLIC attend_core
  PRIVATE LibArchive::LibArchive SentencePiece ZLIB::ZLIB)
