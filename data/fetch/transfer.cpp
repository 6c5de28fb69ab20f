#include "data/fetch/transfer.h"

#include <curl/curl.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstring>
#include <fstream>
#include <memory>
#include <thread>

#include "core/base/errors.h"
#include "core/base/files.h"
#include "core/base/log.h"
#include "core/base/progress.h"

namespace attend {
namespace {

constexpr std::chrono::minutes kLongestPause(10);

// One request, for what `part` still lacks.
class Attempt {
 public:
  Attempt(const std::string& url, const fs::path& part, const fs::path& version_file)
      : part_(part),
        version_file_(version_file),
        resumed_bytes_(fs::exists(part) ? static_cast<int64_t>(fs::file_size(part)) : 0),
        progress_("Downloading " + part.stem().string()) {
    set(CURLOPT_URL, url.c_str());
    set(CURLOPT_PROTOCOLS_STR, "http,https,ftp");
    set(CURLOPT_FOLLOWLOCATION, 1L);
    set(CURLOPT_FAILONERROR, 1L);
    set(CURLOPT_USERAGENT, "attend");
    set(CURLOPT_CONNECTTIMEOUT, 30L);
    set(CURLOPT_LOW_SPEED_LIMIT, 1L);
    set(CURLOPT_LOW_SPEED_TIME, 60L);
    set(CURLOPT_ERRORBUFFER, reason_.data());
    set(CURLOPT_WRITEDATA, this);
    set(CURLOPT_WRITEFUNCTION, &Attempt::on_data);
    for (const char* variable : {"SSL_CERT_FILE", "CURL_CA_BUNDLE"}) {
      if (const char* certificates = std::getenv(variable)) set(CURLOPT_CAINFO, certificates);
    }
    if (resumed_bytes_ == 0) return;
    set(CURLOPT_RESUME_FROM_LARGE, static_cast<curl_off_t>(resumed_bytes_));
    if (const std::string version = fs::exists(version_file) ? read_file(version_file) : "";
        !version.empty()) {
      headers_.reset(curl_slist_append(nullptr, ("If-Range: " + version).c_str()));
      set(CURLOPT_HTTPHEADER, headers_.get());
    }
  }

  enum class Outcome { kDone, kStartOver, kTransient, kPermanent };

  Outcome perform() {
    const CURLcode code = curl_easy_perform(curl_.get());
    if (failure_) std::rethrow_exception(failure_);
    if (reason_[0] == '\0') {
      std::strncpy(reason_.data(), curl_easy_strerror(code), reason_.size() - 1);
    }
    long status = 0;
    curl_easy_getinfo(curl_.get(), CURLINFO_RESPONSE_CODE, &status);
    // Where it gets the whole of a file that is as long as the part, libcurl sees no fault.
    const bool refuses_range = code == CURLE_RANGE_ERROR || code == CURLE_BAD_DOWNLOAD_RESUME ||
                               status == 416 || status == 200;
    if (resumed_bytes_ > 0 && refuses_range) return Outcome::kStartOver;
    switch (code) {
      case CURLE_OK:
        return Outcome::kDone;
      case CURLE_HTTP_RETURNED_ERROR:
        return status >= 500 || status == 408 || status == 429 ? Outcome::kTransient
                                                               : Outcome::kPermanent;
      case CURLE_UNSUPPORTED_PROTOCOL:
      case CURLE_URL_MALFORMAT:
      case CURLE_TOO_MANY_REDIRECTS:
      case CURLE_PEER_FAILED_VERIFICATION:
      case CURLE_REMOTE_FILE_NOT_FOUND:
        return Outcome::kPermanent;
      default:
        return Outcome::kTransient;
    }
  }

  int64_t bytes() const { return resumed_bytes_ + received_; }
  const char* reason() const { return reason_.data(); }

  // What the server's Retry-After asks for, whether in seconds or as a date; else 0.
  std::chrono::seconds asked_pause() const {
    curl_off_t seconds = 0;
    curl_easy_getinfo(curl_.get(), CURLINFO_RETRY_AFTER, &seconds);
    return std::chrono::seconds(std::clamp<curl_off_t>(seconds, 0, INT32_MAX));
  }

 private:
  template <class Value>
  void set(CURLoption option, Value value) {
    curl_easy_setopt(curl_.get(), option, value);
  }

  static size_t on_data(char* data, size_t /*one*/, size_t bytes, void* context) {
    Attempt& self = *static_cast<Attempt*>(context);
    try {
      self.append({data, bytes});
      return bytes;
    } catch (...) {
      self.failure_ = std::current_exception();
      return CURL_WRITEFUNC_ERROR;
    }
  }

  // What tells this file from a later one at the same address. A weak tag does not.
  std::string version() const {
    for (const char* name : {"ETag", "Last-Modified"}) {
      curl_header* header = nullptr;
      if (curl_easy_header(curl_.get(), name, 0, CURLH_HEADER, -1, &header) != CURLHE_OK) continue;
      if (!std::string_view(header->value).starts_with("W/")) return header->value;
    }
    return {};
  }

  void append(std::string_view data) {
    if (!output_.is_open()) {
      if (resumed_bytes_ == 0) write_file(version_file_, version());
      output_.open(part_, std::ios::binary | std::ios::app);
    }
    if (!(output_ << data).flush()) {
      throw Error("cannot write {}: {}", part_, std::strerror(errno));
    }
    received_ += std::ssize(data);
    curl_off_t coming = -1;
    curl_easy_getinfo(curl_.get(), CURLINFO_CONTENT_LENGTH_DOWNLOAD_T, &coming);
    progress_.update(
        fmt::format("{} MB", bytes() / 1'000'000),
        coming > 0 ? std::optional(1.0 * bytes() / (resumed_bytes_ + coming)) : std::nullopt);
  }

  const fs::path& part_;
  const fs::path& version_file_;
  int64_t resumed_bytes_;
  int64_t received_ = 0;
  Progress progress_;
  std::ofstream output_;
  std::exception_ptr failure_;  // which must not unwind through libcurl's C
  std::array<char, CURL_ERROR_SIZE> reason_{};
  std::unique_ptr<curl_slist, void (*)(curl_slist*)> headers_{nullptr, curl_slist_free_all};
  std::unique_ptr<CURL, void (*)(CURL*)> curl_{curl_easy_init(), curl_easy_cleanup};
};

}  // namespace

void transfer(const std::string& url, const fs::path& file, int64_t retries) {
  const fs::path part = file.string() + ".part";
  const fs::path version_file = file.string() + ".version";
  int64_t furthest = 0;
  for (int64_t failures = 0;;) {
    Attempt attempt(url, part, version_file);
    const Attempt::Outcome outcome = attempt.perform();
    if (outcome == Attempt::Outcome::kDone) break;
    if (outcome == Attempt::Outcome::kStartOver) {
      log::info("{} has changed or cannot be resumed, so it starts again", file.filename());
      fs::remove(part);
      continue;
    }
    failures = attempt.bytes() > furthest ? 1 : failures + 1;
    furthest = std::max(furthest, attempt.bytes());
    if (outcome == Attempt::Outcome::kPermanent || failures > retries) {
      throw Error(
          "cannot download {}: {}. The same command goes on from here; on a host without a "
          "network, use --mirror",
          url, attempt.reason());
    }
    if (attempt.asked_pause() > kLongestPause) {
      throw Error(
          "cannot download {}: {}. The server asks for a pause of more than {} minutes: run the "
          "same command later, or use --mirror",
          url, attempt.reason(), kLongestPause.count());
    }
    const std::chrono::milliseconds backoff(250 << std::min<int64_t>(2 * (failures - 1), 8));
    const auto pause = std::max<std::chrono::milliseconds>(backoff, attempt.asked_pause());
    log::warn("{}: {}. Trying again in {} s", url, attempt.reason(), pause.count() / 1e3);
    std::this_thread::sleep_for(pause);
  }
  append_to_file(part, "");  // which syncs it, and makes it if it is empty
  fs::rename(part, file);
}

}  // namespace attend
