add_library(attend_decode STATIC
  beam_search.cpp
  bleu.cpp
  bootstrap.cpp
  chrf.cpp
  tokenizer_13a.cpp
  translate_text.cpp
  translator.cpp
  unicode.cpp
  walks.cpp)
target_link_libraries(attend_decode PUBLIC attend_core attend_data attend_model)
target_link_libraries(attend_decode PRIVATE Utf8Proc OpenMP::OpenMP_CXX) # at::parallel_for is a header
