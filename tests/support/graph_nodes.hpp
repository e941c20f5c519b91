// What device work consists of, seen in the graph of a user's own capture.
#pragma once

#include <cstddef>
#include <memory>
#include <vector>

#include "support/support.hpp"

namespace testing {

using shared_graph = std::shared_ptr<CUgraph_st>;

/// Records `work` as a user would, on a blocking stream that ends before the graph does.
template <class Work>
shared_graph own_capture(const Work& work) {
  cudaStream_t stream = nullptr;
  REQUIRE(cudaStreamCreate(&stream) == cudaSuccess);
  REQUIRE(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal) == cudaSuccess);
  {
    const weft::stream_scope scope(stream);
    work();
  }
  cudaGraph_t graph = nullptr;
  REQUIRE(cudaStreamEndCapture(stream, &graph) == cudaSuccess);
  REQUIRE(cudaStreamDestroy(stream) == cudaSuccess);
  return {graph, cudaGraphDestroy};
}

inline std::vector<cudaGraphNode_t> nodes_of(const shared_graph& graph, cudaGraphNodeType wanted) {
  std::size_t count = 0;
  REQUIRE(cudaGraphGetNodes(graph.get(), nullptr, &count) == cudaSuccess);
  std::vector<cudaGraphNode_t> nodes(count);
  REQUIRE(cudaGraphGetNodes(graph.get(), nodes.data(), &count) == cudaSuccess);
  std::erase_if(nodes, [wanted](cudaGraphNode_t node) {
    cudaGraphNodeType kind{};
    REQUIRE(cudaGraphNodeGetType(node, &kind) == cudaSuccess);
    return kind != wanted;
  });
  return nodes;
}

}  // namespace testing
