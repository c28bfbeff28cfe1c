import { fileRole } from '../../policy/file-roles.ts';
import type { ChangedExpectation, Flag } from '../../policy/flag.ts';
import { addedLines, type ChangedFile, removedLines } from '../../text/lines.ts';
import { redact } from '../../text/redact.ts';
import { oneLine } from '../../text/strings.ts';
import { isMarkup, mayBeOutput } from './expected-output.ts';
import { type Alteration, readTestEdits, trimCommonWords } from './test-edits.ts';

const MAX_SHOWN = 3;
const MAX_KEPT = 20;
const MAX_VALUE_LENGTH = 160;

/** The edits that may alter what a file of tests or of expected output asks. Data is compared line by line. */
export function alterationsIn(file: ChangedFile, files: ChangedFile[]): Alteration[] {
  const edits = readTestEdits(files).get(file);
  if (edits) return edits.alterations;
  if (file.before === file.after && file.type !== 'binary') return [];
  const [removed, added] = [removedLines(file), addedLines(file)];
  const count = Math.min(MAX_KEPT + 1, Math.max(1, removed.length, added.length));
  return Array.from({ length: count }, (_, at) => trimCommonWords(removed[at]?.text ?? '', added[at]?.text ?? ''));
}

/**
 * What a change alters, beside the files `own`, in the helpers, data and settings that tests share. Data outside the test
 * folders counts if a failure's message quotes it. `isWhole` is false if other such data changed, which may be at fault too.
 */
export function alterationsBeside(own: ChangedFile[], files: ChangedFile[], messages: string[]) {
  const isShared = ({ path, from = path, status }: ChangedFile) =>
    status !== 'added' && /^(fixture|runner-settings)$/.test(fileRole(from));
  const isQuoted = (file: ChangedFile) =>
    alterationsIn(file, files).some(({ from, to }) =>
      [from, to].some((text) => text && messages.some((one) => one.includes(text))),
    );
  const { quoted = [], others = [] } = Object.groupBy(files.filter(mayBeOutput), (file) =>
    isQuoted(file) ? 'quoted' : 'others',
  );
  const shared = files.filter((file) => isShared(file) && !own.includes(file));
  return {
    alterations: [...shared, ...quoted].flatMap((file) => alterationsIn(file, files)),
    isWhole: others.every(({ path }) => isMarkup(path)),
  };
}

/**
 * Adds the old and new values to a flag's message. If they are all that lies behind it, the flag lists them too, so that
 * they can be held against a plan.
 */
export function withExpectations(flag: Flag, alterations: Alteration[], explainFlag: boolean): Flag {
  const show = (text: string) => oneLine(redact(text), MAX_VALUE_LENGTH);
  const changes = alterations.map((alteration): ChangedExpectation => {
    const { test, ...values } = alteration;
    const isLong = Math.max(values.from.length, values.to.length) > MAX_VALUE_LENGTH;
    const { from, to } = isLong && values.from && values.to ? trimCommonWords(values.from, values.to) : values;
    return { from: show(from), to: show(to), ...(test && { test: show(test.name.replace(/^"|"$/g, '')) }) };
  });
  const shown = [...new Set(changes.filter(({ from, to }) => from && to).map(({ from, to }) => `${from} → ${to}`))];
  if (shown.length === 0) return flag;
  const more = shown.length > MAX_SHOWN ? ' and more' : '';
  return {
    ...flag,
    message: `${flag.message} Changed: ${shown.slice(0, MAX_SHOWN).join('; ')}${more}.`,
    ...(explainFlag && changes.length <= MAX_KEPT && { expectations: changes }),
  };
}
