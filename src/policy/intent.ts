/** What a comment is, going by its wording. A `statement` is whatever is none of the others. */
export type Intent = 'request' | 'question' | 'courtesy' | 'statement';

const MAX_READ_CHARACTERS = 4000;

const EDIT_VERBS =
  'add|adjust|allow|avoid|bump|call it|change|convert|correct|cover|delete|document|drop|extract|fix|handle|implement|inline|keep|leave|make(?! sense)|move|put|refactor|reject|remove|rename|reorder|replace|restore|return|revert|reword|rewrite|simplify|sort|split|stop|support|switch|throw|undo|update|use|wrap|write';
const LEAD = String.raw`^(?:(?:please|pls|also|and|then|now|just|nit|maybe|ok|okay|yes|but)\b[\s,:]*)*`;
const POLITELY = "(?:(?:can|could|would|will) (?:you|we)|let['’]?s|don['’]?t|do not|never) (?:(?:please|also|just) )*";

const REQUEST = new RegExp(String.raw`${LEAD}(?:${POLITELY})?(?:${EDIT_VERBS})\b`);
const QUESTION = new RegExp(
  String.raw`[?？؟]|${LEAD}(?:${POLITELY})?(?:why|what|where|which|who|how|is there|does|explain|describe|summari[sz]e|clarify|tell me|show me|help me|walk me|remind me)\b|\bi(?: wonder|['’]m curious| do(?:n['’]?t| not) (?:understand|get|see))\b`,
);
const PRAISE =
  'thanks?|thank you|thx|ty|lgtm|looks? (?:good|great|fine|right)|sounds good|makes sense|good (?:catch|point|call|job|work)|nice(?: one| work| catch)?|great(?: work| job)?|well done|good|neat|cool|perfect|ok(?:ay)?|agreed?|approved?|got it|i see|fair enough|go ahead|ship it|\\+1';
const FILLER = 'a lot|very|much|so|to me|for (?:this|that|the fix)|this|that|it|i|now|all|yes|please';
const COURTESY = new RegExp(`(?<![a-z])(?:${PRAISE}|${FILLER})(?![a-z])`, 'g');

/**
 * Sorts a comment without a model, so that it can be routed at once. Only plain English wording counts as a request or
 * a courtesy. A model reads the rest, and a coder that is given a statement may find nothing to change.
 */
export function readIntent(comment: string): Intent {
  if (/^\s*```suggestion\b/m.test(comment.slice(0, MAX_READ_CHARACTERS))) return 'request';
  const words = comment
    .slice(0, MAX_READ_CHARACTERS)
    .replace(/^ {0,3}>.*$/gm, '')
    .replace(/```[\s\S]*?(?:```|$)|`[^`\n]*`|https?:\/\/\S+/g, ' code ')
    .replace(/(?<!\w)@[\w-]+(?:\[bot\])?[,:]?|^ {0,3}\/ ?agent\b[,:]?|:[\w+-]+:/gim, '')
    .toLowerCase();
  if (!/[\p{L}\p{N}?]/u.test(words.replace(COURTESY, '')))
    return /\b(?:yes|please)\b/.test(words) ? 'statement' : 'courtesy';
  const sentences = words.split(/(?<=[.!?;])\s+|\n/).map((sentence) => sentence.trim());
  if (sentences.some((sentence) => REQUEST.test(sentence))) return 'request';
  return sentences.some((sentence) => QUESTION.test(sentence)) ? 'question' : 'statement';
}
