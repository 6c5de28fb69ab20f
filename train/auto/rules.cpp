#include "train/auto/rules.h"
namespace attend {
CorpusSize::CorpusSize(const Dataset&) {}
std::string AutoChoice::describe() const {
  return "";
}
AutoChoice apply_auto_rules(Config&, const std::set<std::string>&, const CorpusSize&,
                            const Hardware&) {
  return {};
}
}  // namespace attend
