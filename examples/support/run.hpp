// An example's `main`: reads the command line, chooses the CPU or the GPU, and reports errors.
#pragma once

#include <algorithm>
#include <cstdlib>
#include <exception>
#include <iostream>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

#include <weft/weft.hpp>

#include "options.hpp"

namespace example {

/// What `--help` says about a program.
struct description {
  std::string name;
  std::string summary;
  std::vector<flag> flags;
};

/// Calls `body(weft::device{}, given)` or `body(weft::host{}, given)`, as `--device` asks.
template <class Body>
void run_in_space(const options& given, const Body& body) {
  const std::string wanted = given.text("--device");
  if (!wanted.empty() && wanted != "cpu" && wanted != "gpu") {
    throw std::runtime_error("--device is cpu or gpu, not '" + wanted + "'");
  }
#ifdef __CUDACC__
  const std::string no_gpu = "no usable GPU: CUDA finds no device or no driver";
  if (wanted != "cpu" && weft::device_count() > 0) {
    std::cout << "Running on the GPU\n";
    return body(weft::device{}, given);
  }
#else
  const std::string no_gpu = "no usable GPU: this program was built without CUDA";
#endif
  if (wanted == "gpu") throw std::runtime_error(no_gpu);
  std::cout << "Running on the CPU" << (wanted.empty() ? " (" + no_gpu + ")" : "") << '\n';
  body(weft::host{}, given);
}

/// Runs `body(space, options)` and gives the exit code. The body fails by throwing.
template <class Body>
int run(int argc, char** argv, description program, const Body& body) {
  try {
    program.flags.push_back({"--device", "", "cpu or gpu (default: the GPU if there is one)"});
    options given(std::move(program.flags));
    const std::vector<std::string> arguments(argv + 1, argv + argc);
    if (std::ranges::count(arguments, "--help") > 0) {
      std::cout << "Usage: " << program.name << " [--option value]...\n"
                << program.summary << "\n\n";
      given.print_help();
    } else {
      given.parse(arguments);
      run_in_space(given, body);
    }
    return EXIT_SUCCESS;
  } catch (const std::exception& failure) {
    std::cerr << program.name << ": " << failure.what() << '\n';
    return EXIT_FAILURE;
  }
}

}  // namespace example
