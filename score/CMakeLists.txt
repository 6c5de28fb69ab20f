add_library(attend_score STATIC
  bleu.cpp
  bootstrap.cpp
  chrf.cpp
  diagnosis.cpp
  tokenizers.cpp
  unicode.cpp)
target_link_libraries(attend_score PUBLIC attend_core PRIVATE ICU::uc)
