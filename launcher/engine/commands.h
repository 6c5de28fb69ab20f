#pragma once

#include "launcher/engine_commands.h"

// One file a command. Each function returns the exit status.
namespace attend {

int run(const TrainArguments& arguments);
int run(const DistilArguments& arguments);
int run(const DoctorArguments& arguments);
int run(const BenchArguments& arguments);
int run(const SweepArguments& arguments);
int run(const TranslationRequest& request);
int run(const FilterRequest& request);
int run(const ReportArguments& arguments);
int run(const ImportArguments& arguments);
int run(const ExportArguments& arguments);

}  // namespace attend
