// A file that includes linear algebra but calls none of the host's, and so may have any flags.
#include <weft/block.hpp>
#include <weft/linalg.hpp>
