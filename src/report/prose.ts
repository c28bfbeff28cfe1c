import type { Nodes, Parents, PhrasingContent } from 'mdast';
import { remark } from 'remark';
import remarkGfm from 'remark-gfm';
import { visit } from 'unist-util-visit';
import { isCheapToParse, withoutComments } from '../text/hidden.ts';
import { keepEnds } from '../text/strings.ts';
import { fenced, fenceLanguage } from './markdown.ts';
import { defuse, exact, ICON, ISSUE_URL, printable, unmarked, VERDICT, VERDICT_ICON } from './sanitize.ts';

/** A heading that poses as a verdict. "Failed attempts" is an ordinary heading, and nothing is gained by forging it. */
const VERDICT_LINE = new RegExp(
  `^\\P{L}*(?:verdict\\P{L}*)?(?!failed \\p{L})${VERDICT}|\\bis (?:ready for review|a draft)\\P{L}*$`,
  'iu',
);
const ICONS = new RegExp(`\\s?(?:${ICON}\\s*)+`, 'giu');

const markdown = remark().use(remarkGfm).data('settings', { bullet: '-', rule: '-' });

const nodeText = (node: Nodes): string =>
  'children' in node ? node.children.map(nodeText).join('') : 'value' in node ? node.value : '';

/** The plain text to put in place of a node that is not safe to post. Undefined if the node is safe. */
function replacementText(node: Nodes): string | undefined {
  switch (node.type) {
    case 'html':
      return withoutComments(node.value);
    case 'image':
    case 'imageReference':
      return `[image: ${node.alt ?? ''}]`;
    // GitHub would show a footnote at the very end, among the App's own text.
    case 'footnoteReference':
      return `[${node.identifier}]`;
    case 'footnoteDefinition':
      return `[${node.identifier}] ${nodeText(node)}`;
    case 'link':
    case 'definition':
      return node.url.search(ISSUE_URL) >= 0 ? node.url : undefined;
    default:
      return undefined;
  }
}

/**
 * Markdown that a person or the model wrote, made safe to post: it pings nobody, closes nothing, loads no image,
 * holds no HTML, does not look like a verdict and leaves no fence open. Code stays exact.
 */
export function prose(text: string, limit = 4000): string {
  const source = keepEnds(printable(text), limit);
  if (!isCheapToParse(source)) return fenced(source);
  const tree = markdown.parse(source);
  replaceNodes(tree, replacementText);
  // References such as `&#27;` are decoded by now.
  rewriteTexts(tree, printable);
  visit(tree, ['heading', 'paragraph', 'tableCell'], (node) => {
    if (node.type === 'heading' || nodeText(node as Nodes).search(VERDICT_ICON) >= 0)
      rewriteTexts(node as Nodes, (plain) => plain.replace(ICONS, (_, at) => (at === 0 ? '' : ' ')));
  });
  replaceNodes(tree, (node) => (looksLikeVerdict(node) ? `“${nodeText(node).trim()}”` : undefined));
  rewriteTexts(tree, (plain) => defuse(printable(plain)));
  visit(tree, (node: Nodes) => {
    if ('children' in node) keepApart(node);
    if (node.type === 'code' || node.type === 'inlineCode') node.value = exact(node.value);
    if (node.type === 'link' || node.type === 'definition') Object.assign(node, { url: exact(node.url), title: null });
    if (node.type === 'code') [node.lang, node.meta] = [fenceLanguage(node.lang), null];
  });
  const written = unmarked(markdown.stringify(tree)).trim();
  // Markdown does not always read back as the tree that it was written from.
  return isSafe(markdown.parse(written)) ? written : fenced(source);
}

function isSafe(node: Nodes): boolean {
  if (node.type === 'text') return !/@\w|#\d|\bGH-\d/i.test(node.value) && node.value.search(ISSUE_URL) < 0;
  return replacementText(node) === undefined && (!('children' in node) || node.children.every(isSafe));
}

const looksLikeVerdict = (node: Nodes) =>
  (node.type === 'heading' || node.type === 'strong') && VERDICT_LINE.test(nodeText(node).normalize('NFKC'));

function replaceNodes(tree: Nodes, textFor: (node: Nodes) => string | undefined): void {
  visit(tree, (node: Nodes, index: number | undefined, parent: Parents | undefined) => {
    const value = textFor(node);
    if (value === undefined || index === undefined) return undefined;
    const plain = { type: 'text', value } as const;
    const inFlow = ['root', 'blockquote', 'listItem'].includes(parent?.type ?? '');
    parent?.children.splice(index, 1, inFlow ? { type: 'paragraph', children: [plain] } : plain);
    return 'skip';
  });
}

function rewriteTexts(tree: Nodes, rewrite: (plain: string) => string): void {
  visit(tree, (node: Nodes) => {
    if ('children' in node) joinTexts(node);
    if (node.type === 'text') node.value = rewrite(node.value);
  });
}

/** Keeps a space between code spans. Two that touch would be read as one, and their content as markup. */
function keepApart({ children }: Parents): void {
  for (const child of children.slice(1, -1)) if (child.type === 'text') child.value ||= ' ';
}

/** Merges adjacent text nodes, so that they are escaped as one, which is how they will be read. */
function joinTexts(parent: Parents): void {
  const children = parent.children as PhrasingContent[];
  for (let at = children.length - 1; at > 0; at--) {
    const [left, right] = [children[at - 1], children[at]];
    if (left?.type === 'text' && right?.type === 'text')
      children.splice(at - 1, 2, { ...left, value: left.value + right.value });
  }
}
