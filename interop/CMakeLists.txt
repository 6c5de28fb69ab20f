add_library(attend_interop STATIC
  fairseq_import.cpp
  foreign_tensors.cpp
  foreign_vocabulary.cpp
  import.cpp
  marian_export.cpp
  marian_import.cpp
  marian_layout.cpp
  marian_npz_export.cpp
  marian_npz_import.cpp
  marian_npz_layout.cpp
  marian_weights.cpp
  npy.cpp
  npz.cpp
  own_names.cpp
  pickle.cpp
  safetensors.cpp
  torch_file.cpp
  whole_model.cpp)
target_link_libraries(attend_interop PUBLIC attend_core attend_data attend_model attend_checkpoint)
target_link_libraries(attend_interop PRIVATE yaml-cpp::yaml-cpp ZLIB::ZLIB)
