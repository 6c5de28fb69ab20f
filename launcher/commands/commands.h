#pragma once

#include "launcher/command_line.h"

// One file a command.
namespace attend {

void add_fetch_command(CommandLine& command_line);
void add_prepare_command(CommandLine& command_line);
void add_train_command(CommandLine& command_line);
void add_average_command(CommandLine& command_line);
void add_translate_command(CommandLine& command_line);
void add_score_command(CommandLine& command_line);
void add_inspect_command(CommandLine& command_line);
void add_doctor_command(CommandLine& command_line);
void add_bench_command(CommandLine& command_line);
void add_sweep_command(CommandLine& command_line);
void add_report_command(CommandLine& command_line);
void add_export_command(CommandLine& command_line);
void add_import_command(CommandLine& command_line);
void add_completion_command(CommandLine& command_line);

}  // namespace attend
