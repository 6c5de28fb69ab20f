#include "launcher/commands/hardware_arguments.h"

#include <algorithm>

#include "core/base/errors.h"
#include "core/config/settings.h"

namespace attend {

void HardwareArguments::add_options(CLI::App& command) {
  command.add_option("--device", device_, "auto, cuda or cpu");
  command.add_option("--precision", precision_, "auto, fp32, bf16, fp16, tf32 or fastest");
  add_count(command, "--threads", threads_, {1, 4096}, "Of each rank; by default one a core");
  add_workers_option(command, workers_,
                     "Ranks to start on this host, which share the input; one for each GPU");
}

// --device and --precision take the words of their settings in `train`.
RanksRequest HardwareArguments::request(const CLI::App& command) const {
  Config config;
  const std::vector<Setting> settings = settings_of(config);
  for (const auto& [name, value] : {std::pair("device", device_), {"precision", precision_}}) {
    const Setting& setting =
        *std::ranges::find(settings, fmt::format("train.{}", name), &Setting::key);
    if (!setting.set(value)) {
      throw InputError("--{} is '{}', but must be {}", name, value, setting.expected);
    }
  }
  config.runtime.threads = threads_;
  return {command.config_to_str(), config.runtime, workers_};
}

}  // namespace attend
