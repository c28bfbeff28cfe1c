/** Fewer lines than this cannot be worth a model's skipping. */
const MIN_LOST_LINES = 5;
const MAX_COMMENT_LENGTH = 200;

const COMMENT = /(?:^|\s)(?:\/\/|\/\*|\{\/\*|#|<!--|--|;|%)|^\s*(?:\*|\[|\(|\.{3}|…)/;
const CODE = /['"`=]/;
const DOTS = /\.{3}|…/;
const OTHERS = /\b(rest|remainder|remaining|existing|previous|original|other|everything else)\b|其余|其他|原有/i;
const STAYS =
  /\b(unchanged|omitted|as before|same as|the same|stays?|as is|as-is|identical|for brevity|no changes)\b|不变|省略/i;
const CONTENT = /\b(code|file|content|implementation|methods|functions|tests|lines)\b/i;
/** Comments that only name what is missing: `290 more lines`, `existing implementation`, `previous code continues`. */
const NAMES_A_GAP =
  /^\W*(?:\d[\d,]* (?:(?:more|other|further|remaining) )?lines(?: \w+)?|(?:\d[\d,]* more|(?:keep )?(?:the )?(?:existing|previous|original|remaining)) (?:code|content|implementation|logic|methods|functions|tests|lines)(?: (?:continues?|follows?|remains?|above|below))?)\W*$/i;

/** Whether an edit puts a comment such as `// ... rest unchanged` in the place of most of what it replaces. */
export function isLazy(oldText: string, newText: string): boolean {
  const [before, after] = [oldText.split('\n'), newText.split('\n')];
  if (newText.length > oldText.length * 0.75 || before.length - after.length < MIN_LOST_LINES) return false;
  const known = new Set(before.map((line) => line.trim()));
  return after.some((line) => !known.has(line.trim()) && isPlaceholderComment(line));
}

/** Whether a line is a comment in the place of code. */
export function isPlaceholderComment(line: string): boolean {
  if (line.length > MAX_COMMENT_LENGTH) return false;
  const [others, stays] = [OTHERS.test(line), STAYS.test(line)];
  if (others && stays && !CODE.test(line)) return true;
  // Dots alone are code in Python and YAML.
  if (!COMMENT.test(line) || line.trim() === '...') return false;
  const comment = line.slice(line.search(COMMENT));
  const isBare = comment.replace(STAYS, '').match(/\p{L}/u) === null;
  // `...rest` is code.
  const trailsOff = DOTS.test(comment.replace(/\.{3}\w+\s*(?:[,)}\]:]|$)/g, ''));
  return (
    (trailsOff && (others || stays || isBare)) ||
    (stays && isBare) ||
    NAMES_A_GAP.test(comment) ||
    (others && CONTENT.test(comment) && /\b(here|rest of)\b/i.test(comment))
  );
}
