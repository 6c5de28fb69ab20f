add_library(attend_decode STATIC
  beam_search.cpp
  sample_and_follow.cpp
  score/bleu.cpp
  score/bootstrap.cpp
  score/chrf.cpp
  score/tokenizer_13a.cpp
  score/unicode.cpp
  translate_text.cpp
  translator.cpp)
target_link_libraries(attend_decode PUBLIC attend_core attend_data attend_model)
target_link_libraries(attend_decode PRIVATE Utf8Proc OpenMP::OpenMP_CXX) # at::parallel_for is a header
