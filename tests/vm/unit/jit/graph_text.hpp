// Builds a graph from text much like that of -XX:+PrintIR, so that a test can show a pass's input and output.
//
// The text that is read differs a little from what is printed:
// - A long constant ends in L.
// - A state is a list of values in brackets. One after a block's name is the state at the top of that loop.
// - An access has the alias of its offset, unless it says `unknown`, `immutable`, or `bytes` for elements.
// - The classes are Point, Huge, and Points for an array of Point.
#pragma once

#include <gtest/gtest.h>

#include "jit/ir/graph.hpp"

namespace fermata::vm::jit {

class GraphTest : public testing::Test {
 protected:
  GraphTest();

  // Replaces the graph, and analyzes its control flow.
  void read(std::string_view text);
  Node* node_named(const std::string& name) const { return named_.at(name); }

  // The printed graph, after verifying it. Values are numbered in the order in which they appear, and
  // addresses and offsets within the VM have names.
  std::string printed() const;

  // Reads the text, runs the pass, and gives what is then printed.
  std::string after(void (*pass)(Graph&), std::string_view text) {
    read(text);
    pass(*graph_);
    return printed();
  }

  std::unique_ptr<Graph> graph_;

 private:
  class Reader;

  Class point_, huge_, points_;
  Method method_;
  std::map<std::string, Node*> named_;
};

// Compares line by line, ignoring indentation and empty lines.
#define EXPECT_GRAPH(actual, expected) EXPECT_EQ(without_indentation(actual), without_indentation(expected))
std::string without_indentation(std::string_view text);

// How often `part` occurs in `text`.
size_t count_of(std::string_view part, std::string_view text);

}  // namespace fermata::vm::jit
