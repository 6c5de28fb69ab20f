add_library(attend_report STATIC
  chart.cpp
  event_file.cpp
  html.cpp
  page.cpp
  samples.cpp)
target_link_libraries(attend_report PUBLIC attend_checkpoint attend_decode)
