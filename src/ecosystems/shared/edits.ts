import { childByField, type Node } from '../../syntax/parser.ts';
import { isComment, type Source } from '../../syntax/source.ts';

/** Text to put in at an offset, and any that closes it at a later one. */
export interface Insertion {
  at: number;
  text: string;
  close?: { at: number; text: string };
}

/** Makes one file record what runs. Mark number `n` creates the empty file `prefix + n` when it is first reached. */
export interface Marker {
  /** A whole statement. */
  mark(n: number): string;
  /** What the marks need, such as an import. In an interpreted language it also reaches mark 0 when the file is loaded. */
  support: Insertion[];
}

/** How the proofs read and rewrite one language's code, in trees that exist only to be run. */
export interface Edits {
  files: RegExp;
  /** The name to parse a file under, where the ecosystem's `syntax` does not take its own. */
  parseAs?(path: string): string;
  /** Whether a name that does not exist stops the build, and code outside functions is never seen to run. */
  isCompiled?: boolean;
  /** Node types. */
  nodes: {
    /** With or without a name. */
    functions: string[];
    /** Each gives a name a value. */
    values: string[];
    /** Each says who may use a declaration. */
    visibility?: string[];
    /** Annotations and declarations that do nothing when the program runs. */
    types?: string[];
  };
  /** Whether a node only imports or exports names, or says which package a file is in. */
  isWiring(node: Node, source: Source): boolean;
  /** Whether a node is for readers only. By default, comments are. */
  isProse?(node: Node, source: Source): boolean;
  /** Whether a statement only stands in for a body. */
  isPlaceholder?(node: Node, source: Source): boolean;
  /** Whether a function is built only under conditions that a run of the tests need not meet. */
  isConditional?(fn: Node, source: Source): boolean;
  /** Paths of code that serves the project's tools. */
  tooling?: RegExp;
  /** Matches a line that reads a file or asks whether it exists, and one that gets at the source of loaded code. */
  reads: { file: RegExp; code?(functions: string[]): RegExp };

  /** `id` is unique among a tree's files, and `count` is how many marks this one may get. */
  marker(source: Source, prefix: string, id: number, count: number): Marker;
  /** Has a statement run before a node. Nothing if the node is not a statement that can be preceded. */
  before(node: Node, statement: string, source: Source): Insertion | undefined;
  /** Has a statement run whenever a function is called. Nothing if it cannot be done. */
  atEntry(fn: Node, statement: string, source: Source): Insertion | undefined;
  /** Makes a function do nothing, and still compile. Its text stays, so a test that only reads it cannot tell. */
  empty(fn: Node, source: Source, path: string): Insertion[];
  /** Text that has no effect at the end of a file, as near to the given text as can be. */
  comment(text: string): string;
  /** What a file must hold even if it has no code. */
  heading?(source: Source): string;
}

/** What an emptied function fails with where the language has no value for it to return. */
export const NO_VALUE = 'patchproof: this function is emptied';

/** A node's named children, less the comments. */
export const parts = (node: Node | undefined): Node[] =>
  node?.children.filter((child) => child.isNamed && !isComment(child)) ?? [];

export const isAmong = (node: Node | undefined, ...types: string[]): boolean => types.includes(node?.type ?? '');

export const blockComment = (text: string): string => `/*\n${text.replace(/\*(?=\/)|\/(?=\*)/g, '$& ')}\n*/`;

/** Puts a node in braces of its own, behind a statement. */
export const inBraces = ({ start, end }: Node, statement: string): Insertion => ({
  at: start,
  text: `{${statement}`,
  close: { at: end, text: '}' },
});

/** Puts a statement just inside the opening brace of a function's body. */
export function afterBrace(fn: Node, statement: string): Insertion | undefined {
  const body = childByField(fn, 'body');
  return body?.children[0]?.type === '{' ? { at: body.start + 1, text: statement } : undefined;
}

/** Whether a statement is all that an `if`, an `else` or a loop runs, with no braces around it. */
export const isBareBranch = ({ parent, field }: Node): boolean =>
  parent?.type === 'else_clause' ||
  (/^(if|while|do|\w*for\w*)_(statement|loop)$/.test(parent?.type ?? '') &&
    /^(consequence|alternative|body)$/.test(field ?? ''));
