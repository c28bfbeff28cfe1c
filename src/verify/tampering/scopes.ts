import { type Code, closeOf, type Language, textAt } from './tokens.ts';

/** A test or a group of tests, from its first decorator to the end of its body. */
export interface Scope {
  kind: 'test' | 'suite';
  name: string;
  /** Token indices. */
  nameAt: number;
  first: number;
  last: number;
}

const MAX_NAME = 300;
const JS_TEST = /^([xf]?it|x?test|specify)$/;
const JS_SUITE = /^([xf]?describe|suite|x?context)$/;
const TAKES_ARGUMENTS = /^(each|for|skipIf|runIf|if)$/;
const JS_MODIFIER = /^(only|skip|todo|fails|failing|concurrent|sequential|serial|fixme|describe|cb)$/;

function javascript(code: Code): Scope[] {
  const scopes: Scope[] = [];
  code.tokens.forEach(({ text }, first) => {
    if (!JS_TEST.test(text) && !JS_SUITE.test(text)) return;
    const isMethod = textAt(code, first - 1) === '.';
    if (textAt(code, first - 1) === 'function' || (isMethod && !/^(t+|tap|Deno|QUnit)$/.test(textAt(code, first - 2))))
      return;
    let at = first + 1;
    while (textAt(code, at) === '.' && at < first + 1000) {
      const modifier = textAt(code, at + 1);
      if (!JS_MODIFIER.test(modifier) && !TAKES_ARGUMENTS.test(modifier)) return;
      at = TAKES_ARGUMENTS.test(modifier) ? closeOf(code, at + 2) + 1 : at + 2;
    }
    if (textAt(code, at) !== '(') return;
    const kind = JS_TEST.test(text) ? 'test' : 'suite';
    const words = code.tokens.slice(at + 1, at + 12).map((token) => token.text);
    const name = words
      .slice(0, Math.max(1, words.indexOf(',')))
      .join('')
      .slice(0, MAX_NAME);
    scopes.push({ kind, name, nameAt: at + 1, first, last: closeOf(code, at) });
  });
  return scopes;
}

function python(code: Code): Scope[] {
  const scopes: Scope[] = [];
  const open: { indent: number; holdsTests: boolean; scope?: Scope }[] = [];
  let decorated: number | undefined;
  for (let at = 0; at < code.tokens.length; at = closeOf(code, at) + 1) {
    const indent = code.tokens[at]?.indent;
    if (indent === undefined) continue;
    while ((open.at(-1)?.indent ?? -1) >= indent) {
      const scope = open.pop()?.scope;
      if (scope) scope.last = at - 1;
    }
    const first = decorated ?? at;
    decorated = textAt(code, at) === '@' ? first : undefined;
    const nameAt = at + (textAt(code, at) === 'async' ? 2 : 1);
    const [keyword, name] = [textAt(code, nameAt - 1), textAt(code, nameAt)];
    if (keyword !== 'def' && keyword !== 'class') continue;
    const holdsTests = keyword === 'class' && (name.startsWith('Test') || textAt(code, nameAt + 1) === '(');
    const isTest = keyword === 'def' && name.startsWith('test') && (open.at(-1)?.holdsTests ?? true);
    const scope: Scope = { kind: isTest ? 'test' : 'suite', name, nameAt, first, last: code.tokens.length - 1 };
    if (isTest || holdsTests) scopes.push(scope);
    open.push({ indent, holdsTests, scope });
  }
  return scopes;
}

function go(code: Code): Scope[] {
  const scopes: Scope[] = [];
  let head: { first: number; nameAt: number } | undefined;
  for (let at = 0; at < code.tokens.length; at = closeOf(code, at) + 1) {
    if (textAt(code, at) === 'func')
      head = { first: at, nameAt: textAt(code, at + 1) === '(' ? closeOf(code, at + 1) + 1 : at + 1 };
    if (textAt(code, at) !== '{' || !head) continue;
    const name = textAt(code, head.nameAt);
    if (/^(Test(?!Main$)|Example|Fuzz)(?![a-z])/.test(name))
      scopes.push({ kind: 'test', name, ...head, last: closeOf(code, at) });
    head = undefined;
  }
  return scopes;
}

/** Rust and Java mark a test with an attribute in front of it. */
function annotated(code: Code): Scope[] {
  const scopes: Scope[] = [];
  const isJUnit3 = code.tokens.some(({ text }, at) => text === 'extends' && textAt(code, at + 1) === 'TestCase');
  let item: { first: number; isTest?: boolean; nameAt?: number; isSuite?: boolean } = { first: 0 };
  for (let at = 0; at < code.tokens.length; at++) {
    const text = textAt(code, at);
    if (text === '#' || text === '@') {
      at += textAt(code, at + 1) === '[' ? 2 : 1;
      const opener = at - 1;
      while (/^(\.|::)$/.test(textAt(code, at + 1))) at += 2;
      item.isTest ||= /^(\w*Test|TestFactory|test|rstest|test_case)$/.test(textAt(code, at));
      at =
        text === '#' ? Math.max(at, closeOf(code, opener)) : textAt(code, at + 1) === '(' ? closeOf(code, at + 1) : at;
    } else if (text === 'class' || text === 'mod') item = { ...item, isSuite: true, nameAt: at + 1 };
    else if (text === '(') {
      item.nameAt ??= at - 1;
      at = closeOf(code, at);
    } else if (text === '{' || text === '}' || text === ';') {
      const { first, nameAt = -1, isSuite } = item;
      const name = textAt(code, nameAt);
      const isTest = !isSuite && text === '{' && (item.isTest || (isJUnit3 && name.startsWith('test')));
      if (isTest || isSuite)
        scopes.push({ kind: isTest ? 'test' : 'suite', name, nameAt, first, last: closeOf(code, at) });
      if (isTest) at = closeOf(code, at);
      item = { first: at + 1 };
    }
  }
  return scopes;
}

const FINDERS: Record<Language, (code: Code) => Scope[]> = {
  js: javascript,
  python,
  go,
  rust: annotated,
  java: annotated,
};

/** In order of their start. */
export const findScopes = (code: Code): Scope[] => FINDERS[code.language](code);
