add_library(attend_train STATIC
  attention_choice.cpp
  hardware.cpp
  run/job.cpp
  run/lease.cpp
  load_model.cpp
  memory.cpp
  micro_step.cpp
  optimizer.cpp
  run/preflight.cpp
  product_rate.cpp
  replica.cpp
  reporter.cpp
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
