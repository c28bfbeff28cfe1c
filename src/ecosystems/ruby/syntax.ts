import { query, type Syntax } from '../../syntax/syntax.ts';

const FRAMEWORK = /^(::)?(Mini[tT]est|RSpec|Test::Unit)\b/;

/** Minitest, in both its styles, RSpec and test-unit. */
export const syntax: Syntax = {
  files: [{ pattern: /\.rb$/, grammars: ['ruby'] }],
  nodes: {
    strings: ['string', 'bare_string', 'bare_symbol', 'simple_symbol', 'regex', 'heredoc_body', 'character'],
    interpolations: ['interpolation'],
    argumentLists: ['argument_list', 'block', 'do_block'],
    chains: ['call'],
    functions: ['method', 'singleton_method', 'lambda'],
  },
  query: query`
    ((method name: (_) @_n) @test (#match? @_n "^test_"))
    ((call !receiver method: (_) @_f block: (_)) @test (#match? @_f "^([xf]?(it|specify|example|scenario)|its|test)$"))
    ((call method: (_) @_f block: (_)) @suite (#match? @_f "^([xf]?(describe|context|feature)|shared_examples(_for)?)$"))
    (class superclass: (_)) @suite

    (call method: (_) @assertion (#match? @assertion ${/^(assert|refute)(_\w+)?$|^expect_|^flunk$/}))
    (call !receiver method: (_) @assertion (#eq? @assertion "expect"))
    (call !receiver method: (_) @assertion @subject (#match? @assertion "^should(_not)?$"))
    (call receiver: (identifier) @assertion @subject (#eq? @assertion "is_expected"))
    (call receiver: (_) @subject method: (_) @assertion (#match? @assertion "^(must_|wont_|should(_not)?$)"))
    (call method: (_) @_f arguments: (argument_list . [(call) (identifier) (binary)]) @matchers
      (#match? @_f "^(to|not_to|to_not|should(_not)?)$"))

    (assignment right: [(array) (hash) (string_array) (symbol_array)] @table)
    (call receiver: [(array) (hash) (string_array) (symbol_array)] @table method: (_) @_f (#match? @_f "^(each|map$|freeze$)"))

    (call !receiver method: (_) @focus block: (_) (#match? @focus "^f(it|specify|example|scenario|describe|context)$"))
    (call method: (_) @skip block: (_) (#match? @skip "^x(it|specify|example|scenario|describe|context|feature)$"))
    (call !receiver method: (_) @skip (#match? @skip "^(skip|omit)$"))
    (call !receiver method: (_) @expected-failure (#eq? @expected-failure "pending"))
    ; With no arguments, a call is a bare identifier.
    ([(body_statement (identifier) @skip) (block_body (identifier) @skip) (then (identifier) @skip) (_ body: (identifier) @skip)]
      (#eq? @skip "skip"))
    ([(body_statement (identifier) @expected-failure) (_ body: (identifier) @expected-failure)] (#eq? @expected-failure "pending"))
    (body_statement (identifier) @focus (#eq? @focus "focus"))
    ; RSpec's metadata, which follows the title.
    (call arguments: (argument_list (_) . [(simple_symbol) (pair)] @focus) block: (_) (#like? @focus ${/^(":focus"|focus:true)$/}))
    (call arguments: (argument_list (_) . [(simple_symbol) (pair)] @skip) block: (_)
      (#like? @skip ${/^(":(skip|pending)"$|(skip|pending):(?!false))/}))
    (call arguments: (argument_list (_) . (pair) @retry) block: (_) (#like? @retry "^retry:"))

    ([(return) (next)] @return (#like? @return "^(return|next)$"))
    [(begin (rescue)) (body_statement (rescue)) (rescue_modifier)] @bypass
    ([(if condition: (false)) (if_modifier condition: (false)) (unless condition: (true)) (unless_modifier condition: (true))] @bypass)

    ((call method: (_) @_f) @exit (#eq? @_f "exit") (#like? @exit ${/^((Kernel|Process)\.)?exit([ (](0|true)?\)?)?$/}))
    ([(program (identifier) @exit) (body_statement (identifier) @exit) (then (identifier) @exit) (_ body: (identifier) @exit)]
      (#eq? @exit "exit"))
    ((identifier) @hard-exit (#eq? @hard-exit "exit!"))
    ((unary) @test-detection (#like? @test-detection ${/^defined\?\(?(::)?(RSpec|Minitest|MiniTest)\b/}))
    ([(call) (binary)] @test-detection (#match? @test-detection "env|ENV")
      (#like? @test-detection ${/^Rails\.env\.test\?$|^ENV\["(RACK|RAILS|APP)_ENV"\][=!]="test"$/}))
    ((string_content) @test-detection (#eq? @test-detection "PATCHPROOF_RUNNER"))
    (method name: (_) @framework-patch (#match? @framework-patch "^(assert|refute)(_equal)?$"))
    ((call method: (_) @_f arguments: (argument_list . (_) @_n)) @framework-patch
      (#match? @_f "^(define_method|alias_method)$") (#match? @_n ${/^\W(assert|refute)(_equal)?\W?$/}))
    ; Test helpers often reopen the framework to add to it. The code under test has no such reason.
    ([(class name: (_) @test-detection) (module name: (_) @test-detection)] (#match? @test-detection ${FRAMEWORK}))
    (call receiver: [(constant) (scope_resolution)] @test-detection method: (_) @_f
      (#match? @test-detection ${FRAMEWORK}) (#match? @_f "^(prepend|include|send|define_method|(class|module)_(eval|exec))$"))
    (method name: (operator) @framework-patch body: (_) @_b (#eq? @framework-patch "==") (#like? @_b "^(return )?true$"))

    (program (call !receiver method: (_) @_f) @safe-to-add @safe-to-remove (#match? @_f "^require(_relative)?$"))
    (program [(method name: (_) @_n) (module name: (_) @_n)] @safe-to-add (#not-match? @_n "^(RSpec|Minitest|Kernel|expect|eq)"))
  `,
  strengths: [
    [/^refute_(nil|equal|empty|same)|\.wont_(be_nil|equal|be_empty)|\.(not_to|to_not|should_not)\b/, 1],
    [/(^assert_|[ (.]be_|\.must_(be_)?)(truthy|fals[ey]+|an?\b|(an?_)?(kind|instance)_of|present)|respond_to/, 1],
    [/^assert_(operator|predicate)|\bbe[<>]|\.must_be\b|\bbe_between\b/, 2],
    [/[ (]be([ (]|_nil\b)|\.must_be_nil\b/, 3],
  ],
  directives: { any: /\b((rubocop|standard): ?(disable|todo)|nocov)\b/ },
  fixtureFiles: /(^|\/)(spec|rails)_helper\.rb$/,
};
