add_library(attend_interop STATIC
  export.cpp
  foreign_tensors.cpp
  foreign_vocabulary.cpp
  import.cpp
  own_names.cpp
  whole_model.cpp
  bergamot/bin_file.cpp
  bergamot/calibration.cpp
  bergamot/export.cpp
  ctranslate2/export.cpp
  ctranslate2/model_file.cpp
  fairseq/dictionaries.cpp
  fairseq/import.cpp
  files/marian_items.cpp
  files/npy.cpp
  files/npz.cpp
  files/pickle.cpp
  files/safetensors.cpp
  files/torch_file.cpp
  marian/export.cpp
  marian/import.cpp
  marian/layout.cpp
  marian/model_parts.cpp
  marian/neighbours.cpp
  marian/options.cpp
  marian/opus_mt.cpp
  transformers/export.cpp
  transformers/import.cpp
  transformers/layout.cpp
  transformers/weights.cpp)
target_link_libraries(attend_interop PUBLIC attend_core attend_data attend_model attend_checkpoint)
target_link_libraries(attend_interop PRIVATE yaml-cpp::yaml-cpp ZLIB::ZLIB)
