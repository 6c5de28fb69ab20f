add_library(attend_decode STATIC
  attention_links.cpp
  batch_shortlists.cpp
  beam_search.cpp
  filter/calibration.cpp
  filter/classifier.cpp
  filter/filter.cpp
  filter/filter_output.cpp
  filter/filter_report.cpp
  filter/lesson.cpp
  filter/model_judge.cpp
  filter/pair_judge.cpp
  filter/pair_scores.cpp
  filter/shared_judge.cpp
  finished_hypotheses.cpp
  line_finisher.cpp
  line_output.cpp
  model.cpp
  output_rules.cpp
  partial_folder.cpp
  rounds.cpp
  sampling.cpp
  score_text.cpp
  segments.cpp
  tagger.cpp
  target_probabilities.cpp
  text_output.cpp
  text_translator.cpp
  token_candidates.cpp
  translate_text.cpp
  translator.cpp)
target_link_libraries(attend_decode PUBLIC attend_checkpoint attend_data attend_model)
target_link_libraries(attend_decode PRIVATE ICU::uc)
target_link_libraries(attend_decode PRIVATE OpenMP::OpenMP_CXX) # at::parallel_for is a header
