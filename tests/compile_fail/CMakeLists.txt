# One test for each case of misuse.cpp: the compiler must print the message in the case's comment.
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS misuse.cpp)
file(STRINGS misuse.cpp cases REGEX "if defined")
foreach(case IN LISTS cases)
  string(REGEX MATCH "defined\\(([A-Z0-9_]+)\\) +// (.*)" matched "${case}")
  string(TOLOWER "${CMAKE_MATCH_1}" name)
  add_test(NAME misuse.${name}
    COMMAND "${CMAKE_CXX_COMPILER}" -std=c++20 -fsyntax-only -D${CMAKE_MATCH_1}
            "-I$<JOIN:$<TARGET_PROPERTY:weft,INTERFACE_INCLUDE_DIRECTORIES>,;-I>"
            "${CMAKE_CURRENT_SOURCE_DIR}/misuse.cpp"
    COMMAND_EXPAND_LISTS)
  set_tests_properties(misuse.${name} PROPERTIES
    LABELS misuse PASS_REGULAR_EXPRESSION "error.*${CMAKE_MATCH_2}")
endforeach()

# With no case chosen the file compiles, so the errors above come from the cases.
add_library(misuse_unchosen OBJECT misuse.cpp)
target_link_libraries(misuse_unchosen PRIVATE weft_test_settings)
