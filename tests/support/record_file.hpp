// A temporary file of results, and the Python script that judges it.
#pragma once

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <random>
#include <string>

namespace testing {

class record_file {
 public:
  record_file()
      : path_(std::filesystem::temp_directory_path() /
              ("weft-records-" + std::to_string(std::random_device{}()))),
        file_(path_, std::ios::binary) {}
  ~record_file() {
    std::error_code ignored;
    std::filesystem::remove(path_, ignored);
  }

 protected:
  std::ostream& file() { return file_; }

  /// Ends the file, and tells whether `script`, which lies beside this header, accepts it.
  bool passes(const std::string& script) {
    file_.close();
    const std::string command = "\"" WEFT_TEST_PYTHON "\" \"" WEFT_TESTS_DIR "/support/" + script +
                                "\" \"" + path_.string() + '"';
    return file_.good() && std::system(command.c_str()) == 0;
  }

 private:
  std::filesystem::path path_;
  std::ofstream file_;
};

}  // namespace testing
