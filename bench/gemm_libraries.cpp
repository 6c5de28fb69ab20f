// Times the GEMMs of a step of tiny and of base on one core: attend's, and the libraries'. Its
// argument is the folder with oneDNN, BLIS and OpenBLAS; bench/gemm_libraries.py installs them.
#include <ATen/Parallel.h>
#include <ATen/ops/randn.h>
#include <dlfcn.h>
#include <fmt/format.h>

#include <algorithm>
#include <cstdio>
#include <functional>

#include "core/base/errors.h"
#include "core/base/progress.h"
#include "core/device/precision.h"
#include "model/ops/gemm.h"

namespace attend {
namespace {

using at::Tensor;

struct Library {
  std::string name;
  std::function<void(Tensor& c, const Tensor& a, const Tensor& b, bool adds)> multiply;
  double tolerance = 1e-4;
};

// A weight matrix, and how often a micro-batch meets one of its shape.
struct Matrix {
  int64_t tokens, inputs, outputs, uses;
};

std::vector<Matrix> matrices_of(int64_t layers, int64_t d, int64_t d_ff, int64_t vocabulary) {
  constexpr int64_t kTokens = 900;  // a rank's half of tiny's step; the logits come in two chunks
  return {{kTokens, d, 3 * d, 2 * layers}, {kTokens, d, d, 4 * layers},
          {kTokens, d, 2 * d, layers},     {kTokens, d, d_ff, 2 * layers},
          {kTokens, d_ff, d, 2 * layers},  {kTokens / 2, d, vocabulary, 2}};
}

template <class Function>
Function* load(const std::string& file, const char* name) {
  // Several of them export the same names, and so does LibTorch's MKL.
  void* library = dlopen(file.c_str(), RTLD_NOW | RTLD_LOCAL | RTLD_DEEPBIND);
  void* function = library != nullptr ? dlsym(library, name) : nullptr;
  if (function == nullptr) throw Error("cannot load {}: {}", name, dlerror());
  return reinterpret_cast<Function*>(function);
}

bool is_transposed(const Tensor& x) {
  return x.stride(1) != 1;
}

int64_t leading_stride(const Tensor& x) {
  return x.stride(is_transposed(x) ? 1 : 0);
}

Library cblas(const std::string& name, const std::string& file) {
  constexpr int kRowMajor = 101, kAsItIs = 111, kTransposed = 112;
  const auto sgemm = load<void(int, int, int, int, int, int, float, const void*, int, const void*,
                               int, float, void*, int)>(file, "cblas_sgemm");
  return {name, [=](Tensor& c, const Tensor& a, const Tensor& b, bool adds) {
            sgemm(kRowMajor, is_transposed(a) ? kTransposed : kAsItIs,
                  is_transposed(b) ? kTransposed : kAsItIs, c.size(0), c.size(1), a.size(1), 1,
                  a.data_ptr(), leading_stride(a), b.data_ptr(), leading_stride(b), adds ? 1 : 0,
                  c.data_ptr(), c.stride(0));
          }};
}

Library onednn_sgemm(const std::string& file) {
  const auto sgemm = load<int(char, char, int64_t, int64_t, int64_t, float, const void*, int64_t,
                              const void*, int64_t, float, void*, int64_t)>(file, "dnnl_sgemm");
  return {"oneDNN", [=](Tensor& c, const Tensor& a, const Tensor& b, bool adds) {
            sgemm(is_transposed(a) ? 'T' : 'N', is_transposed(b) ? 'T' : 'N', c.size(0), c.size(1),
                  a.size(1), 1, a.data_ptr(), leading_stride(a), b.data_ptr(), leading_stride(b),
                  adds ? 1 : 0, c.data_ptr(), c.stride(0));
          }};
}

Library through_ops(const std::string& name, kernels::Kernel<kernels::Gemm> gemm,
                    double tolerance = 1e-4) {
  return {name,
          [kernels = kernels::Kernels{.gemm = gemm}](Tensor& c, const Tensor& a, const Tensor& b,
                                                     bool adds) {
            (adds ? ops::accumulate_gemm : ops::gemm_into)(kernels, c, a, b);
          },
          tolerance};
}

std::vector<Library> libraries_in(const std::string& folder) {
  std::vector<Library> all{
      through_ops("attend", kernels::cpu_kernels().gemm), onednn_sgemm(folder + "/libdnnl.so"),
      cblas("BLIS", folder + "/libblis.so"), cblas("OpenBLAS", folder + "/libopenblas.so.0"),
      through_ops("LibTorch's BLAS", nullptr)};
  if (cpu_has_bf16()) all.push_back(through_ops("attend, bf16", kernels::cpu_bf16_gemm, 2e-2));
  return all;
}

// For each library, the median over rounds in which they take turns: forward, and both gradients.
std::vector<double> seconds_of(const std::vector<Library>& libraries, const Matrix& shape) {
  const Tensor x = at::randn({shape.tokens, shape.inputs});
  const Tensor weight = at::randn({shape.outputs, shape.inputs});
  const Tensor y = x.mm(weight.t());
  const std::array expected{y, y.mm(weight), y.t().mm(x).add(weight)};
  std::array found{y.clone(), x.clone(), weight.clone()};
  std::vector<std::vector<double>> rounds(libraries.size());
  for (const Stopwatch all; rounds[0].size() < 7 || all.seconds() < 2;) {
    for (size_t i = 0; const Library& library : libraries) {
      found[2].copy_(weight);
      const Stopwatch clock;
      library.multiply(found[0], x, weight.t(), /*adds=*/false);
      library.multiply(found[1], y, weight, /*adds=*/false);
      library.multiply(found[2], y.t(), x, /*adds=*/true);
      rounds[i++].push_back(clock.seconds());
      for (size_t j = 0; rounds[0].size() == 1 && j < found.size(); ++j) {
        const Tensor error = found[j].sub(expected[j]).norm().div(expected[j].norm());
        if (!(error.item<double>() < library.tolerance)) throw Error("{} is wrong", library.name);
      }
    }
  }
  std::vector<double> medians;
  for (std::vector<double>& seconds : rounds) {
    std::ranges::sort(seconds);
    medians.push_back(seconds[seconds.size() / 2]);
  }
  return medians;
}

void compare(const std::vector<Library>& libraries, const char* name,
             const std::vector<Matrix>& matrices) {
  std::vector<double> totals(libraries.size());
  double operations = 0;
  for (const Matrix& shape : matrices) {
    operations += 6.0 * shape.uses * shape.tokens * shape.inputs * shape.outputs;
    std::ranges::transform(totals, seconds_of(libraries, shape), totals.begin(),
                           [&](double total, double once) { return total + shape.uses * once; });
  }
  fmt::print("{:30} GFLOP/s  time over attend's\n", name);
  for (size_t i = 0; i < libraries.size(); ++i) {
    fmt::print("{:30} {:7.1f}  {:.2f}\n", libraries[i].name, operations / totals[i] / 1e9,
               totals[i] / totals[0]);
  }
}

}  // namespace
}  // namespace attend

int main(int argc, char** argv) try {
  if (argc != 2) throw attend::Error("usage: attend-bench-gemm FOLDER");
  at::set_num_threads(1);
  const auto libraries = attend::libraries_in(argv[1]);
  attend::compare(libraries, "tiny", attend::matrices_of(4, 128, 256, 8000));
  attend::compare(libraries, "base", attend::matrices_of(6, 512, 2048, 32'000));
} catch (const std::exception& error) {
  std::fprintf(stderr, "error: %s\n", error.what());
  return 1;
}
