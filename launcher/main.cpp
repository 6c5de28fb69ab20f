#include <exception>

#include "core/base/errors.h"
#include "core/base/log.h"
#include "launcher/commands/commands.h"
#include "launcher/installation.h"

int main(int argc, char** argv) {  // NOLINT(bugprone-exception-escape): only logging can throw
  using namespace attend;
  try {
    use_bundled_libraries();
    CommandLine command_line(describe_build);
    add_fetch_command(command_line);
    add_prepare_command(command_line);
    add_train_command(command_line);
    add_average_command(command_line);
    add_translate_command(command_line);
    add_score_command(command_line);
    add_inspect_command(command_line);
    add_doctor_command(command_line);
    add_bench_command(command_line);
    add_sweep_command(command_line);
    add_report_command(command_line);
    add_export_command(command_line);
    add_import_command(command_line);
    add_completion_command(command_line);
    return command_line.run(argc, argv);
  } catch (const std::exception& error) {
    log::error("{}", message_of(error));
    return exit_status_of(error);
  }
}
