#pragma once

#include <cstdint>
#include <filesystem>
#include <string>

namespace attend {

// Downloads `url` to `file`, which appears only when whole. What an earlier call left unfinished is
// resumed, unless the server's file has changed since. A failure that may pass is tried again, up
// to `retries` times in a row without getting further, and no sooner than the server asks. libcurl
// takes proxies from the environment.
void transfer(const std::string& url, const std::filesystem::path& file, int64_t retries);

}  // namespace attend
