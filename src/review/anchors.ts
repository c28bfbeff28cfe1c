import { z } from 'zod';
import type { Finding } from './finding.ts';

type Range = Pick<Finding, 'line' | 'endLine'>;

/** The lines that a finding is about and one line on each side, without white space. It finds them after they move. */
export const anchor = z.object({ above: z.string(), lines: z.array(z.string()), below: z.string() });
export type Anchor = z.infer<typeof anchor>;

const squeezed = (source: string) => source.split('\n').map((line) => line.replace(/\s+/g, ''));

export function createAnchor({ line, endLine = line }: Range, source: string): Anchor {
  const lines = squeezed(source);
  return { above: lines[line - 2] ?? '', lines: lines.slice(line - 1, endLine), below: lines[endLine] ?? '' };
}

/**
 * Finds a finding's lines in a file. Of several matches it takes the one with the same neighbours, then the nearest.
 */
export function relocate({ anchor, line: was }: Range & { anchor: Anchor }, source: string): Range | undefined {
  const lines = squeezed(source);
  const size = anchor.lines.length;
  const neighbours = (at: number) =>
    Number((lines[at - 1] ?? '') === anchor.above) + Number((lines[at + size] ?? '') === anchor.below);
  const [best] = [...lines.keys()]
    .filter((at) => size > 0 && anchor.lines.every((text, offset) => lines[at + offset] === text))
    .filter((at) => isDistinctive(anchor) || neighbours(at) > 0)
    .sort((a, b) => neighbours(b) - neighbours(a) || Math.abs(a + 1 - was) - Math.abs(b + 1 - was));
  return best === undefined ? undefined : { line: best + 1, endLine: size > 1 ? best + size : undefined };
}

/** Whether an anchor's lines are long enough to identify. A lone brace or `return;` could be any of many lines. */
export const isDistinctive = ({ lines }: Anchor) => lines.join('').length >= 12;

/** The file with a finding's lines replaced by its suggestion, as GitHub's button would leave it. */
export function withSuggestion({ line, endLine = line, suggestion }: Finding, file: Buffer): Buffer | undefined {
  const lines = file.toString('latin1').split(/(?<=\n)/);
  const last = lines[endLine - 1];
  if (suggestion === undefined || last === undefined) return undefined;
  const ending = lines[line - 1]?.endsWith('\r\n') ? '\r\n' : '\n';
  const body = suggestion.replace(/\r?\n$/, '').replace(/\r?\n/g, ending);
  const middle = suggestion === '' ? '' : body + (/\r?\n$/.exec(last)?.[0] ?? '');
  const kept = (part: string[]) => Buffer.from(part.join(''), 'latin1');
  return Buffer.concat([kept(lines.slice(0, line - 1)), Buffer.from(middle), kept(lines.slice(endLine))]);
}
