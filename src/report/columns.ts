import stringWidth from 'string-width';

const graphemes = new Intl.Segmenter('en', { granularity: 'grapheme' });
/** Where a line may break: after a space, or between characters of a script that has no spaces. */
const BREAK = /(?<= )|(?<=[\p{scx=Han}\p{scx=Hira}\p{scx=Kana}，！？：；])(?=[\p{sc=Han}\p{sc=Hira}\p{sc=Kana}])/u;

/** Cuts a line to fit a terminal, on which a Chinese character takes two columns. */
export function withinColumns(line: string, columns: number): string {
  if (stringWidth(line) <= columns) return line;
  let room = columns - 1;
  for (const { segment, index } of graphemes.segment(line)) {
    room -= stringWidth(segment);
    if (room < 0) return `${line.slice(0, index)}…`;
  }
  return line;
}

/** Wraps a line to fit. A longer word, such as an address, stays whole. */
export function wrapped(line: string, columns: number): string {
  const lines: string[] = [];
  for (const word of line.split(BREAK)) {
    const fits = lines.length > 0 && stringWidth(`${lines.at(-1)}${word}`.trimEnd()) <= columns;
    lines.push(fits ? `${lines.pop()}${word}` : word);
  }
  return lines.map((one) => one.trimEnd()).join('\n');
}
