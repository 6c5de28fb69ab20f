add_library(attend_train STATIC
  attention_choice.cpp
  hardware.cpp
  run/job.cpp
  run/lease.cpp
  load_model.cpp
  micro_batch_limit.cpp
  forward_backward.cpp
  optimizer.cpp
  run/preflight.cpp
  gemm_rate.cpp
  replica.cpp
  run/metrics_log.cpp
  run/resume.cpp
  run/run_folder.cpp
  run_report.cpp
  schedule.cpp
  self_check.cpp
  slow_paths.cpp
  trainer.cpp
  validation.cpp)
target_link_libraries(attend_train
  PUBLIC attend_core attend_comm attend_model attend_data attend_distributed_checkpoint
         attend_decode attend_score attend_report)
