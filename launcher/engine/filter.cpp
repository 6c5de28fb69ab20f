#include "decode/filter/filter.h"

#include "decode/filter/filter_output.h"
#include "launcher/engine/commands.h"
#include "launcher/engine/shared_text_job.h"

namespace attend {

int run(const FilterRequest& given) {
  FilterRequest request = given;
  if (request.models.empty())
    request.hardware.device = DeviceChoice::kCpu;  // the lexicon needs no GPU
  std::vector<std::string*> outputs{&request.scores};
  for (std::string& path : request.output) outputs.push_back(&path);
  const auto work = [&](TranslationRanks& ranks, at::Device device,
                        const std::atomic<bool>& stop_requested) {
    std::vector<Model> models = load_on_all_ranks(request.models, ranks, device, request.hardware);
    return filter_corpus(request, std::move(models), ranks, stop_requested) ? kDone : kInterrupted;
  };
  return run_on_its_ranks({.request = request,
                           .models = request.models,
                           .inputs = {&request.input.source, &request.input.target},
                           .outputs = outputs,
                           .names_a_file = true,
                           .resumes = true,
                           .check_paths = [&] { check_filter_files(request); },
                           .work = work});
}

}  // namespace attend
