import { query, type Syntax } from '../../syntax/syntax.ts';

/** C++, with GoogleTest. Catch2's and doctest's cases are read too. */
export const syntax: Syntax = {
  // A `.h` file is as often C or Objective-C.
  files: [{ pattern: /\.(cc|cpp|cxx|hh|hpp|hxx)$/, grammars: ['cpp'] }],
  nodes: {
    strings: ['string_literal', 'raw_string_literal', 'char_literal'],
    argumentLists: ['argument_list'],
    chains: ['call_expression'],
    functions: ['function_definition', 'lambda_expression'],
  },
  query: query`
    ((function_definition declarator: (function_declarator declarator: (identifier) @_f parameters: (parameter_list (_) @name .))) @test
      (#match? @_f "^(TEST(_[FP])?|TYPED_TEST(_P)?|BOOST_AUTO_TEST_CASE)$"))
    (_ (expression_statement (call_expression function: (identifier) @_f arguments: (argument_list . (_) @name))) @test
      . (compound_statement) @end (#match? @_f "^(TEST_CASE|SCENARIO)$"))

    (call_expression function: (identifier) @assertion
      (#match? @assertion ${/^((EXPECT|ASSERT)_\w+|(BOOST_)?(REQUIRE|CHECK)(_\w+)?|FAIL|ADD_FAILURE|assert)$/}))

    (init_declarator value: (initializer_list) @table)
    (for_range_loop right: (initializer_list) @table)
    (call_expression function: (_) @_f arguments: (_) @table (#match? @_f "Values")
      (#like? @_f "(^|::)Values(In)?$"))

    (parameter_declaration type: (type_identifier) @skip (#match? @skip "^DISABLED_"))
    (call_expression function: (identifier) @skip (#match? @skip "^(GTEST_)?SKIP$"))
    (preproc_if condition: (number_literal) @_c (#eq? @_c "0")) @skip @bypass @body

    ((return_statement) @return (#like? @return "^return;$"))
    (try_statement body: (_) @body) @bypass
    ((if_statement condition: (_) @_c) @bypass (#like? @_c ${/^\((false|0)(\)$|&&)/}))

    ((call_expression) @exit (#match? @exit "exit")
      (#like? @exit ${/^(std)?(::)?exit\((0|EXIT_SUCCESS)\)$/}))
    ((call_expression) @hard-exit (#match? @hard-exit "xit")
      (#like? @hard-exit ${/^(std)?(::)?(_[eE]xit|quick_exit)\((0|EXIT_SUCCESS)\)$/}))
    ((qualified_identifier) @test-detection (#like? @test-detection "^UnitTest::GetInstance$"))
    ((string_content) @test-detection (#eq? @test-detection "PATCHPROOF_RUNNER"))
    (preproc_function_def name: (_) @framework-patch (#match? @framework-patch "^(EXPECT|ASSERT)_(EQ|NE|TRUE|FALSE|THAT|STREQ)$"))
  `,
  strengths: [
    [/^\w+_((STR(CASE)?)?NE|ANY_THROW)\(/, 1],
    [/^\w+_(NEAR|[LG][TE])\(/, 2],
    [/^\w+(_|STR)EQ\(/, 3],
  ],
  directives: { any: /\b(NOLINT\w*|cppcheck-suppress|[LG]COVR?_EXCL_\w+|NOSONAR)\b/ },
  // Any line may use a macro, and the grammar sees no macro's definition.
  grammarGaps: { files: /^/ },
};
