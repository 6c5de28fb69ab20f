#include "checkpoint/run_folder.h"
#include "core/base/files.h"
#include "core/base/log.h"
#include "core/device/cores.h"
#include "launcher/engine/commands.h"
#include "report/samples.h"

namespace attend {

int run(const ReportArguments& arguments) {
  const std::vector<RunFolder> runs(arguments.runs.begin(), arguments.runs.end());
  for (const RunFolder& run : runs) {
    if (!run.exists()) throw InputError("{} is not the folder of a run", run.path());
  }
  if (fs::exists(arguments.out) && !is_report_page(read_file(arguments.out))) {
    throw InputError("{} exists, and is not a report: choose another --out", arguments.out);
  }
  prepare_to_compute({});
  std::vector<Sample> samples;
  samples.reserve(arguments.sentences.size());
  for (const std::string& sentence : arguments.sentences) samples.push_back({sentence});
  for (const auto& [source, target] : runs.front().read_samples()) {
    samples.push_back({source, target});
  }

  std::vector<RunReport> reports(runs.size());
  for (size_t i = 0; i < runs.size(); ++i) {
    reports[i] = {runs[i].path(), runs[i].read_status().value("state", ""), runs[i].read_metrics()};
    try {
      reports[i].config = runs[i].read_config();
    } catch (const InputError& error) {
      log::warn("the settings of {} are left out: {}", runs[i].path(), error.what());
    }
    add_samples(runs[i].path(), samples, reports[i]);
  }
  replace_file(arguments.out, report_page(reports, samples));
  log::info("Wrote {}", arguments.out);
  return kDone;
}

}  // namespace attend
