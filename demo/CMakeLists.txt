add_executable(attend-demo-corpus
  corpus.cpp
  grammar.cpp)
target_link_libraries(attend-demo-corpus PRIVATE attend_core)
