import picomatch from 'picomatch';

/** The programs that run several of a package's scripts. */
export const SEQUENCER = /^(run-s|run-p|npm-run-all2?|concurrently)$/;

const RUN_ALL_OPTION =
  /^(-[spcln]|--(serial|sequential|parallel|silent|print-label|print-name|continue-on-error|aggregate-output|max-parallel=\d+))$/;
/** concurrently's options that only change its output. With `--kill-others`, one script is most likely a server for the rest. */
const CONCURRENTLY_OPTION = /^(-[gr]|--(group|raw|timings|no-color|pad-prefix|kill-others-on-fail))$/;
const CONCURRENTLY_SETTING = /^(-[pcnm]|--(prefix(-colors)?|names|max-processes))(=.*)?$/;
const CONCURRENTLY_SCRIPT = /^(?:(?:npm|pnpm|yarn|bun|node):|(?:npm|pnpm|yarn|bun) run )([^!(&|;]+)$/;
/** npm takes the options after a script's name for its own, where the others hand them on. */
const NPM_OPTION = /^npm(:| run )\S+ (?!-- )/;

/** The scripts, of a package's `known` ones, that a sequencer runs. Nothing if it does anything else too. */
export function sequencedScripts(program: string, words: string[], known: string[]) {
  const isRunAll = program !== 'concurrently';
  // To npm-run-all's patterns a colon separates, and a slash does not. To concurrently's neither does.
  const asPath = (name: string) => name.replace(/[:/]/g, (mark) => (mark === ':' && isRunAll ? '/' : ':'));
  const calls: { name: string; args: string[] }[] = [];
  for (const word of isRunAll ? words.filter((one) => !RUN_ALL_OPTION.test(one)) : concurrentScripts(words)) {
    const [pattern = '', ...args] = word.split(' ').filter((part) => part !== '--');
    const names = known.filter((name) => pattern && picomatch.isMatch(asPath(name), asPath(pattern)));
    if (names.length === 0) return undefined;
    calls.push(...names.map((name) => ({ name, args })));
  }
  return calls.length > 0 ? calls : undefined;
}

/** Each script with its arguments. A word that is none becomes an empty one. */
function concurrentScripts(words: string[]): string[] {
  const takesValue = (word = '') => CONCURRENTLY_SETTING.test(word) && !word.includes('=');
  return words
    .filter(
      (word, at) => !CONCURRENTLY_OPTION.test(word) && !CONCURRENTLY_SETTING.test(word) && !takesValue(words[at - 1]),
    )
    .map((word) => (NPM_OPTION.test(word) ? '' : (CONCURRENTLY_SCRIPT.exec(word)?.[1] ?? '')));
}
