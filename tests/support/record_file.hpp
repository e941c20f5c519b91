// A temporary file of results, and the Python script that judges it.
#pragma once

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <string>

#include "support/scratch.hpp"

namespace testing {

class record_file {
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
  scratch directory_;
  std::filesystem::path path_ = directory_ / "records";
  std::ofstream file_{path_, std::ios::binary};
};

}  // namespace testing
