import { type Code, closeOf, fingerprint, isLiteral, type Token, textAt } from './tokens.ts';

export interface Assertion {
  /** Token indices. */
  first: number;
  last: number;
  /** How much it demands: nothing, that there is something, a part or a bound, an exact value. */
  strength: 0 | 1 | 2 | 3;
}

const ASSERTS = /^_?(assert|expect|verify|debug_assert|prop_assert)([A-Z_]\w*)?$|^(should|require|fail)$/;
const BARE = /^((not)?(deep)?(strict)?equal|ok|throws|rejects|doesNotThrow)$/i;
const ON_CONTEXT =
  /^(is|not|ok|notOk|true|false|truthy|falsy|like|regex|notRegex|type|snapshot|error|(not|strict|deep|loose|strictNot|doesNot)*(equals?|same|match\w*|has\w*|throws?\w*|rejects?|resolve\w*)|Errorf?|Fatalf?|Fail|FailNow)$/i;
const NOT_A_CALL = /^(def|function|fn|func|void|import|const|let|var)$/;

const VAGUE =
  /Defined|Truthy|Falsy|not_?(null|none|nil|empty|(deep|strict)*equals?)|assert_ne|Instance|TypeOf|^(exist|anything|ANY|typeof|is_ok|is_some|toHaveBeenCalled|called)$/i;
const PARTIAL =
  /match(?!\w*snapshot)|contain|include|close_?to|almost|approx|delta|greater|less|above|below|within|length|property|(starts|ends)_?with|regex|^(like|has|assertIn|len)$/i;
const EXACT = /equal|same|snapshot|With$|^(toBe(Null|Undefined)?|is|eql?|assert_eq|assertIs(None)?|assertNull|Nil)$/i;
const THROWS = /throw|raises|rejects/i;

/** In order; one inside another's arguments belongs to the outer one. */
export function findAssertions(code: Code): Assertion[] {
  const found: Assertion[] = [];
  for (let first = 0; first < code.tokens.length; first++) {
    const isStatement = /^(python|java)$/.test(code.language) && textAt(code, first) === 'assert';
    if (!isStatement && !startsAssertion(code, first)) continue;
    const last = isStatement ? endOfStatement(code, first) : endOfChain(code, first);
    found.push({ first, last, strength: strengthOf(code, first, last) });
    first = last;
  }
  return found;
}

function startsAssertion(code: Code, at: number): boolean {
  const [previous, text, next] = [textAt(code, at - 1), textAt(code, at), textAt(code, at + 1)];
  if (!/^[(.!]$/.test(next) || NOT_A_CALL.test(previous)) return false;
  if (text === 'require') return code.language === 'go';
  if (previous !== '.') return ASSERTS.test(text) || (code.language === 'js' && next === '(' && BARE.test(text));
  const owner = textAt(code, at - 2);
  if (/^(t+|tb|tap)$/.test(owner) && ON_CONTEXT.test(text)) return true;
  return /^(assert|should$)/.test(text) || /^(pytest (raises|warns|fail)|self fail)$/.test(`${owner} ${text}`);
}

function endOfChain(code: Code, first: number): number {
  for (let at = first; ; ) {
    const next = code.tokens[at + 1];
    if (next?.text === '.' && at + 2 < code.tokens.length) at += 2;
    else if (next && /^[(!]$/.test(next.text) && next.indent === undefined) at = closeOf(code, at + 1);
    else return at;
  }
}

/** Its message, after a comma, is left out. */
function endOfStatement(code: Code, first: number): number {
  for (let at = first; ; at = closeOf(code, at + 1)) {
    const next = code.tokens[at + 1];
    const startsLine = code.language === 'python' && next?.indent !== undefined && textAt(code, at) !== '\\';
    if (!next || startsLine || next.text === ',' || next.text === ';') return at;
  }
}

function strengthOf(code: Code, first: number, last: number): Assertion['strength'] {
  const { matchers, values } = partsOf(code, first, last);
  const [subject = [], expected] = values;
  if (/^(Error|Fatal|Fail|fail)/.test(matchers[0] ?? '')) return 2;
  if (values.length > 0 && values.flat().every((token) => token.kind === 'mark' || isLiteral(token))) return 0;
  const equals = subject.findIndex(({ text }) => /^===?$/.test(text));
  const [left, right] = equals === -1 ? [subject, expected] : [subject.slice(0, equals), subject.slice(equals + 1)];
  if (right && fingerprint(left) === fingerprint(right)) return 0;
  const words = values.flat().flatMap(({ kind, text }) => (kind === 'string' ? [] : text));
  if (matchers.some((name) => THROWS.test(name))) return expected ? 3 : words.includes('Exception') ? 1 : 2;
  if (
    matchers.some((name) => VAGUE.test(name) || name === 'not') ||
    words.some((word) => /^(anything|ANY)$/.test(word))
  )
    return 1;
  if (matchers.some((name) => PARTIAL.test(name)) || words.some((word) => /^approx$|Containing$/.test(word))) return 2;
  if (matchers.some((name) => EXACT.test(name))) return 3;
  // A project's own helper gets the benefit of the doubt.
  if (/^_?(assert|expect|verify)(?!True|False|That)[A-Z_]/.test(matchers[0] ?? '')) return 3;
  const condition = ` ${subject.map(({ kind, text }) => (kind === 'string' ? '"' : text)).join(' ')} `;
  if (/ (or|\|\||!==?|is not|isinstance|typeof|instanceof) /.test(condition)) return 1;
  return / (===?|is) /.test(condition) ? 3 : 2;
}

/** The names along the chain, and the arguments of its calls. A statement's condition is its one argument. */
function partsOf(code: Code, first: number, last: number): { matchers: string[]; values: Token[][] } {
  if (code.language === 'python' && textAt(code, first) === 'assert') {
    return { matchers: [], values: [code.tokens.slice(first + 1, last + 1)] };
  }
  const [matchers, values]: [string[], Token[][]] = [[], []];
  for (let at = first; at <= last; at = closeOf(code, at) + 1) {
    if (code.tokens[at]?.kind === 'word') matchers.push(textAt(code, at));
    const end = closeOf(code, at);
    for (let [start, next] = [at + 1, at + 1]; next <= end; next = closeOf(code, next) + 1) {
      if (next < end && textAt(code, next) !== ',') continue;
      // Go's assertion libraries take the test first.
      if (next > start && !(code.language === 'go' && next === start + 1 && textAt(code, start) === 't'))
        values.push(code.tokens.slice(start, next));
      start = next + 1;
    }
  }
  return { matchers, values };
}
