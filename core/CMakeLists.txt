add_library(attend_core STATIC
  flat_layout.cpp
  packed_batch.cpp
  source_profile.cpp
  source_tags.cpp
  target_lengths.cpp
  text_profile.cpp
  base/activity.cpp
  base/file_record.cpp
  base/files.cpp
  base/hash.cpp
  base/hdf5.cpp
  base/json_file.cpp
  base/lease.cpp
  base/log.cpp
  base/name_cache.cpp
  base/progress.cpp
  base/random.cpp
  base/resources.cpp
  base/threads.cpp
  base/timing.cpp
  base/traffic.cpp
  base/utf8.cpp
  config/config.cpp
  config/config_file.cpp
  config/decoding_options.cpp
  config/setting_kinds.cpp
  config/settings.cpp
  config/sweep_file.cpp
  config/yaml_file.cpp)
embed_yaml(attend_core shipped_configs core/config/config_file.h configs configs/table3)
embed_yaml(attend_core shipped_sweeps core/config/sweep_file.h configs/sweeps)
target_link_libraries(attend_core
  PUBLIC fmt::fmt nlohmann_json::nlohmann_json HighFive::HighFive Threads::Threads
  PRIVATE ICU::uc spdlog::spdlog yaml-cpp::yaml-cpp XxHash)

add_subdirectory(device)
