import { applyTextEdits, codeMasked, findSpans, type TextEdit } from './spans.ts';

const OPENER = String.raw`(?:\x60{3,}|~{3,})[ \t]*(?<language>mermaid|math)\b`;
const FENCED = new RegExp(String.raw`^[ \t*+.)\d-]*${OPENER}`, 'i');
/** `findSpans` does not look into quotes, so a fence in one is taken to last as long as the quote. */
const QUOTED = String.raw`^[ \t*+.)\d-]*>[ \t>*+.)\d-]*${OPENER}.*(?:\n[ \t]*>.*)*`;
const DISPLAYED = String.raw`\$\$(?:[^$\n]|\n(?![ \t]*\n))+(?=\$\$)`;
/** Inline maths, but not prices or shell variables. */
const INLINE = String.raw`(?<![\w$\\])\$(?![\s$])[^$\n]+(?<!\s)(?=\$(?!\w))`;
const IN_PROSE = new RegExp(`${QUOTED}|(?:${DISPLAYED}|${INLINE})(?<closer>\\$+)`, 'gim');

/** What Mermaid does not draw: comments, directives, and descriptions for screen readers. */
const UNDRAWN = /%%\{[\s\S]*?(?:\}%%|$(?![\s\S]))|%%.*|\baccDescr[ \t]*\{[^}]*\}?|\bacc(?:Title|Descr)[ \t]*:.*/gm;
const TEX_TOKEN = /\\[hv]?phantom\s*\{|\\.|%.*|[{}]/g;

/** Removes the parts of maths and Mermaid diagrams that leave no trace in what GitHub draws. */
export function withoutUndrawn(markdown: string): string {
  const spans = findSpans(markdown);
  const fenced = spans.flatMap(({ kind, start, end }) => {
    const language = kind === 'fence' && FENCED.exec(markdown.slice(start, end))?.groups?.language;
    return language ? { language, start, end } : [];
  });
  const inProse = [...codeMasked(markdown, spans).matchAll(IN_PROSE)].map(({ 0: whole, index, groups }) => ({
    language: groups?.language ?? 'math',
    start: index,
    end: index + whole.length - (groups?.closer?.length ?? 0),
  }));
  const cuts = [...fenced, ...inProse].flatMap(({ language, start, end }) => {
    const cutsIn = language.toLowerCase() === 'math' ? texCuts : mermaidCuts;
    return cutsIn(markdown.slice(start, end)).map(([from, to]): TextEdit => [start + from, start + to, '']);
  });
  return applyTextEdits(markdown, cuts);
}

type Cut = [from: number, to: number];

function mermaidCuts(source: string): Cut[] {
  return [...source.matchAll(UNDRAWN)].map(({ 0: cut, index }) => [index, index + cut.length]);
}

/** Comments, and each `\phantom` up to the brace that closes it. */
function texCuts(source: string): Cut[] {
  const cuts: Cut[] = [];
  let phantom: { start: number; depth: number } | undefined;
  for (const { 0: token, index } of source.matchAll(TEX_TOKEN)) {
    if (token.startsWith('%')) cuts.push([index, index + token.length]);
    else if (token.includes('phantom')) phantom = { start: phantom?.start ?? index, depth: (phantom?.depth ?? 0) + 1 };
    else if (phantom && token === '{') phantom.depth++;
    else if (phantom && token === '}' && --phantom.depth === 0) {
      cuts.push([phantom.start, index + 1]);
      phantom = undefined;
    }
  }
  return cuts;
}
