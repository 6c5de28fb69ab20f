add_library(attend_train STATIC
  forward_backward.cpp
  gradient_exchange.cpp
  method.cpp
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
  run/run_settings.cpp
  tuning/attention_choice.cpp
  tuning/graph_check.cpp
  tuning/micro_batch_limit.cpp
  tuning/model_size.cpp
  tuning/training_plan.cpp)
target_link_libraries(attend_train
  PUBLIC attend_comm attend_model attend_data attend_distributed_checkpoint attend_decode
         attend_score attend_report)
