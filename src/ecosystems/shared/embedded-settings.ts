import { canonical, isTable, parseDocument, type Table, valueAt } from '../../text/document.ts';
import type { ChangedFile } from '../../text/lines.ts';

/** A manifest that holds a runner's settings among other things. */
export interface EmbeddedSettings {
  /** The settings by name, each in a form that ignores layout. Nothing if the file does not parse. */
  read(text: string): Map<string, string> | undefined;
  /** `code` with the settings of `tests`. Both parse. */
  graft(code: string, tests: string): string;
  /** For such a file in a test folder: `tests`, with whatever it says of the code taken from `code`. */
  graftAmongTests?(code: string, tests: string): string;
  /** Whether a change to this setting is flagged as a change of the runner's settings. By default each is. */
  isFlagged?(key: string, status: ChangedFile['status']): boolean;
}

/** The settings in a JSON or TOML manifest called `name`. `findKeys` gives the path of keys to each. */
export function structuredSettings(
  name: string,
  findKeys: (document: Table) => string[][],
  print: (table: Table) => string,
): EmbeddedSettings {
  const present = (document: Table) => findKeys(document).filter((keys) => valueAt(document, keys) !== undefined);
  return {
    read(text) {
      const document = parseDocument(name, text);
      return document && new Map(present(document).map((keys) => [keys.join('.'), canonical(valueAt(document, keys))]));
    },
    graft(code, tests) {
      const [target = {}, source = {}] = [parseDocument(name, code), parseDocument(name, tests)];
      for (const keys of [...present(target), ...present(source)]) assign(target, keys, valueAt(source, keys));
      return `${print(target)}\n`;
    },
  };
}

function assign(table: Table, [key = '', ...rest]: string[], value: unknown): void {
  if (rest.length > 0) {
    const inner = table[key];
    table[key] = isTable(inner) ? inner : {};
    assign(table[key] as Table, rest, value);
  } else if (value === undefined) delete table[key];
  else table[key] = value;
}
