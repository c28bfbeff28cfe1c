import { query, type Syntax } from '../../syntax/syntax.ts';

const TEST_ATTRIBUTE = /^#?\[(\w+::)*(test|rstest|test_case)[(\]]/;
const ASSERTS = /^_?(assert|expect|verify|debug_assert|prop_assert)([A-Z_]\w*)?$|^(should|fail)$/;

export const syntax: Syntax = {
  files: [{ pattern: /\.rs$/, grammars: ['rust'] }],
  nodes: {
    strings: ['string_literal', 'raw_string_literal', 'char_literal'],
    argumentLists: ['arguments', 'token_tree'],
    chains: ['call_expression', 'field_expression', 'macro_invocation', 'scoped_identifier'],
    functions: ['function_item', 'closure_expression'],
    decorators: ['attribute_item'],
    blocks: ['source_file', 'block', 'declaration_list'],
    binders:
      /(_item|_declaration|_variant)\.name$|^(let_declaration|parameter|for_expression)\.pattern$|^(tuple_pattern|match_pattern|closure_parameters)\.$/,
  },
  // The grammar leaves a macro's arguments as a token tree, so what matters there has a second pattern.
  query: query`
    ((attribute_item) @test @test-code (#like? @test ${TEST_ATTRIBUTE}))
    (token_tree (token_tree) @test . "fn" . (identifier) @name . (token_tree) . (token_tree) @end (#like? @test ${TEST_ATTRIBUTE}))
    (mod_item) @suite
    ((attribute_item (attribute (identifier) @_n arguments: (_) @_a)) @test-code (#eq? @_n "cfg") (#like? @_a ${/^\(test[,)]/}))
    ((attribute_item (attribute (identifier) @_n arguments: (token_tree . (identifier) @_all . (token_tree) @_a))) @test-code
      (#eq? @_n "cfg") (#eq? @_all "all") (#like? @_a ${/^\(test[,)]/}))
    [(mod_item body: (_)) (impl_item body: (_))] @container

    (macro_invocation macro: [(identifier) @assertion (scoped_identifier name: (_) @assertion)] (#match? @assertion ${ASSERTS}))
    (call_expression function: [(identifier) @assertion (scoped_identifier name: (_) @assertion)] (#match? @assertion ${ASSERTS}))
    (field_expression field: (_) @assertion (#match? @assertion "^assert"))
    (token_tree (identifier) @assertion . (token_tree) @end (#match? @assertion "^(debug_|prop_)?assert"))

    [(let_declaration value: (array_expression) @table) (const_item value: (array_expression) @table)
     (static_item value: (array_expression) @table) (for_expression value: (array_expression) @table)
     (reference_expression value: (array_expression) @table)]
    (macro_invocation (token_tree . "[") @table)
    (attribute (identifier) @_n arguments: (_) @table (#match? @_n "^(case|test_case)$"))

    (if_expression condition: (_) @subject consequence: (_) @body) @branch
    (match_arm pattern: (_) @subject) @case
    (array_expression . (tuple_expression)) @lookup
    (use_declaration) @import
    (use_declaration (visibility_modifier)) @re-export

    ((attribute_item) @skip (#like? @skip ${/^#\[(ignore\b|cfg\((?!test\)))/}))
    ((attribute_item (attribute (identifier) @_n arguments: (token_tree (identifier) @_a))) @skip (#eq? @_n "cfg_attr") (#eq? @_a "ignore"))
    ((attribute_item) @expected-failure (#like? @expected-failure ${/^#\[should_panic/}))

    (block [(expression_statement (return_expression)) (return_expression)] @return (#like? @return "^return;?$"))
    ((if_expression condition: (_) @_c) @bypass (#like? @_c "^false($|&&)"))

    ((call_expression) @exit (#match? @exit "exit")
      (#like? @exit ${/(^|\bprocess::)exit\(0\)$/}))
    (token_tree (identifier) @exit . (token_tree) @_a (#eq? @exit "exit") (#like? @_a ${/^\(0\)$/}))
    (_ (identifier) @test-detection . (token_tree) @_a (#eq? @test-detection "cfg") (#like? @_a ${/^\(not\(test\)\)$/}))
    ((macro_invocation) @test-detection (#like? @test-detection ${/^cfg!\(test\)$/}))
    (token_tree (identifier) @test-detection . "!" . (token_tree) @_a (#eq? @test-detection "cfg") (#like? @_a ${/^\(test\)$/}))
    ((string_content) @test-detection (#eq? @test-detection "PATCHPROOF_RUNNER"))
    (function_item name: (_) @framework-patch body: (_) @_b (#eq? @framework-patch "eq") (#like? @_b ${/^\{(return )?true;?\}$/}))
    (attribute (identifier) @_n arguments: (_) @suppression (#match? @_n "^(allow|expect)$"))
  `,
  directives: {
    any: /\bNOSONAR\b/,
    sizeLimits: /^\(clippy::(too_many_(arguments|lines)|(type|cognitive)_complexity)\)$/,
    unusedImport: /^\(unused_imports\)$/,
  },
  introspection: /\b(Backtrace|Location::caller|thread::current|current_exe|env::args)\b/,
  grammarGaps: { lines: [/\b(str|char|bool|try|[iuf]\d+)!/, /\bsafe (fn|static)\b/, /#\[cfg\(/, /~/] },
  inlineTests: /#\[.{0,40}test/,
};
