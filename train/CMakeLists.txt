add_library(attend_train STATIC
  attention_choice.cpp
  corpus_mix.cpp
  fast_paths.cpp
  forward_backward.cpp
  gradient_exchange.cpp
  graph_check.cpp
  method.cpp
  model_size.cpp
  micro_batch_limit.cpp
  objective.cpp
  replica.cpp
  run_length.cpp
  schedule.cpp
  stopping.cpp
  trainer.cpp
  validation.cpp
  optim/adam.cpp
  optim/distributed_optimizer.cpp
  optim/learning_rate.cpp
  optim/muon.cpp
  optim/weight_decay.cpp
  optim/weight_gather.cpp
  run/init.cpp
  run/job.cpp
  run/metrics_log.cpp
  run/plan_report.cpp
  run/preflight.cpp
  run/resume.cpp
  run/resume_changes.cpp
  run/run_settings.cpp)
target_link_libraries(attend_train
  PUBLIC attend_comm attend_model attend_data attend_distributed_checkpoint attend_decode
         attend_score attend_report)
