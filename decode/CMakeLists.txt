add_library(attend_decode STATIC
  bleu.cpp
  chrf.cpp
  tokenizer_13a.cpp
  unicode.cpp)
target_link_libraries(attend_decode PUBLIC attend_core)
