// libFuzzer's entry point. ATTEND_FUZZ names the target; tests/fuzz/run.sh runs them all.
#include <cstdint>
#include <cstdlib>

#include "core/base/errors.h"
#include "tests/fuzz/targets.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  const char* name = std::getenv("ATTEND_FUZZ");
  try {
    attend::fuzz_targets().at(name != nullptr ? name : "text")(
        {reinterpret_cast<const char*>(data), size});
  } catch (const attend::InputError&) {
    return 0;
  }
  return 0;
}
