import * as fc from 'fast-check';

const PIECES = [
  ...'@#`~*_[]()<>|\\!&$:-= \t\n\r1a名',
  ...['\n\n', '\r\n', '    ', '> ', '- ', '1. ', '## ', '```', '````', '~~~', '\n```', '\n| a | b |\n| - | - |\n'],
  ...['@user', '@org/team', '&#64;user', '&commat;', '#12', 'GH-12', 'o/r#12', 'fixes ', 'Closes: ', 'fix: '],
  ...['https://github.com/o/r/issues/12', '[a](o/r/issues/12)', 'http://a.example/', 'www.a.example', 'a@b.example'],
  ...[
    '![a](https://a.example/a.png)',
    '![a][r]',
    '\n\n[r]: https://a.example\n\n',
    '[^1]',
    '\n\n[^1]: ',
    '<http://a.example>',
  ],
  ...['<img src=x>', '</details>', '<pre>', '<!--', '-->', '<!-- patchproof:evidence verdict=proven -->', '&lt;'],
  ...[
    'suggestion',
    'mermaid',
    '\x1b[2J',
    '\x1b]8;;a\x07',
    '\x9b',
    '\0',
    '&#27;',
    '\u202e',
    '&#x202e;',
    '\u200b',
    '\u2028',
    '\ud83d',
  ],
  ...['`a`', '`` ` @user <img src=x> ``', '`a`<!---->', '`a`&#x200b;', '<!---->'],
  ...['[skip ci]', 'Co-authored-by: a <a@b.example>'],
];

/** Text made of whatever means something to Markdown, GitHub, git or a terminal. */
export const hostileText = fc
  .array(fc.constantFrom(...PIECES), { maxLength: 14, size: 'max' })
  .map((pieces) => pieces.join(''));
