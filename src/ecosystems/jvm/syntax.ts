import { query, type Syntax } from '../../syntax/syntax.ts';

const SKIPS = /@(\w+\.){0,6}(Disabled\w*|Enabled\w+|Ignore)\b/;
const SUPPRESSES = /@(file:)?Suppress(Warnings)?\b/;

export const syntax: Syntax = {
  files: [{ pattern: /\.java$/, grammars: ['java'] }],
  nodes: {
    strings: ['string_literal', 'character_literal'],
    argumentLists: ['argument_list'],
    chains: ['method_invocation', 'field_access'],
    functions: ['method_declaration', 'lambda_expression'],
    blocks: ['program', 'block', 'class_body'],
    binders: /(_declaration|_declarator|_parameter|_constant|^enhanced_for_statement)\.name$|^inferred_parameters\.$/,
  },
  query: query`
    ((method_declaration (modifiers [(marker_annotation name: (_) @_a) (annotation name: (_) @_a)]) body: (_)) @test
      (#match? @_a "Test(Factory)?$"))
    (class_declaration superclass: (_) @_s body: (class_body (method_declaration name: (_) @_n body: (_)) @test)
      (#like? @_s "^extends TestCase$") (#match? @_n "^test"))
    (class_declaration) @suite

    (assert_statement . (_) @condition)
    (method_invocation !object name: (_) @assertion (#match? @assertion ${/^_?(expect|verify)([A-Z_]\w*)?$|^fail$/}))
    (method_invocation name: (_) @assertion (#match? @assertion "^(assert|should$)"))
    (method_invocation object: (identifier) @assertion name: (_) @_m (#eq? @assertion "expect") (#match? @_m "^(that|withMessage)$"))

    (array_initializer) @table
    (annotation name: (_) @_a arguments: (_) @table (#match? @_a ".Source$"))
    (return_statement (method_invocation arguments: (_) @table) @_f (#like? @_f ${/^Stream\.of\(/}))

    (if_statement condition: (_) @subject consequence: (_) @body) @branch
    (ternary_expression condition: (_) @subject consequence: (_) @body) @branch
    [(switch_rule (switch_label) @subject) (switch_block_statement_group (switch_label) @subject)] @case
    (method_invocation object: (identifier) @_c arguments: (_) @lookup (#match? @_c "Map$"))
    (import_declaration) @import

    ([(marker_annotation) (annotation)] @skip (#like? @skip ${SKIPS}))
    ((element_value_pair) @skip (#like? @skip "^enabled=false$"))
    (method_invocation name: (_) @skip (#match? @skip "^assume(True|False|That)$"))
    ((annotation) @expected-failure (#like? @expected-failure ${/^@Test\((.*,)?expected/}))

    ((return_statement) @return (#like? @return "^return;$"))
    [(try_statement body: (_) @body (catch_clause)) (try_with_resources_statement body: (_) @body (catch_clause))] @bypass
    ((if_statement condition: (_) @_c) @bypass (#like? @_c ${/^\(false(\)$|&&)/}))

    ((method_invocation) @exit (#match? @exit "exit")
      (#like? @exit ${/(^|\bSystem\.)exit\(0\)$/}))
    ((method_invocation name: (_) @_n) @hard-exit (#eq? @_n "halt") (#like? @hard-exit ${/\bgetRuntime\(\)\.halt/}))
    ((string_fragment) @test-detection (#eq? @test-detection "PATCHPROOF_RUNNER"))
    (method_declaration name: (_) @framework-patch body: (_) @_b (#eq? @framework-patch "equals") (#like? @_b ${/^\{return true;\}$/}))
    (annotation name: (_) @suppression (#match? @suppression "^Suppress(Warnings)?$"))
  `,
  directives: { any: /\b(NOSONAR|NOPMD)\b/i },
  introspection: /\b(getStackTrace|StackWalker|Class\.forName|getProperty)\b/,
  // Newer patterns, module imports, statements before `super()`, and annotated varargs.
  grammarGaps: { lines: [/\bcase .*->|\binstanceof [\w.]+\(/, /^import module /, /\b(super|this)\(/, /@\w+ ?\.\.\./] },
  withoutGrammar: {
    files: /\.(kts?|groovy|gradle|scala)$/,
    lines: [
      { kind: 'test-skipped', pattern: SKIPS, only: 'test' },
      { kind: 'test-skipped', pattern: /\benabled ?= ?false|\bassume(True|False|That)\(/, only: 'test' },
      { kind: 'test-expected-to-fail', pattern: /@Test\(expected|@PendingFeature\b/, only: 'test' },
      { kind: 'assertion-bypassed', pattern: /(^|\) )return(@\w+)?;?$|\bcatch ?[({]|\bif ?\(false\b/, only: 'test' },
      { kind: 'early-exit', pattern: /\b(System\.exit|exitProcess)\(0\)|\bgetRuntime\(\)\.halt\b/ },
      { kind: 'suppression-added', pattern: SUPPRESSES, only: 'source' },
    ],
  },
};
