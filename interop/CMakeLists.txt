add_library(attend_interop STATIC
  marian_export.cpp
  marian_import.cpp
  marian_layout.cpp
  marian_weights.cpp
  own_names.cpp
  pickle.cpp
  safetensors.cpp
  torch_file.cpp
  whole_model.cpp)
target_link_libraries(attend_interop PUBLIC attend_core attend_data attend_model attend_checkpoint)
