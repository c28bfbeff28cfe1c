import { type Content, html } from '../../html/html.ts';
import { count } from '../../text/strings.ts';
import { type Block, EDITOR_TOOL, type ToolResultBlock, type ToolUseBlock, type TranscriptLine } from '../message.ts';
import type { TranscriptRound } from '../transcripts.ts';
import type { Addresses } from './addresses.ts';
import { lazyLine, output, titleCase } from './components.ts';
import { replacementView } from './diff.ts';
import type { Card } from './steps.ts';

/** Lines are folded in groups of a fixed size, so that none moves while a run is being watched. */
const GROUP_SIZE = 40;

/** The card of one round of a conversation, with a line for each thing that was said or done. */
export function roundCard({ conversation, number, lines }: TranscriptRound, to: Addresses, running: boolean): Card {
  const calls = lines.filter(({ callId }) => callId);
  const errors = calls.filter(({ result }) => result === 'error').length;
  const groups = Object.values(Object.groupBy(lines, (_, index) => Math.floor(index / GROUP_SIZE)));
  const lineView = ({ position, index, label, subject, callId, result }: TranscriptLine) => {
    const note = result === 'error' ? 'error' : callId && !result && (running ? 'running' : 'no result');
    const summary = html`<b>${label}</b>${callId ? html`<code>${subject}</code>` : html`<span class="words muted">${subject}</span>`}${note && html`<small class="toned">${note}</small>`}`;
    const tone = result === 'error' ? 'red' : callId ? 'blue' : label === 'compacted' ? 'purple' : 'grey';
    return lazyLine(summary, to('message', { conversation, position, index }), { tone, state: result });
  };
  return {
    title: titleCase(conversation.replace(/^review(:\d+)?:/, '').replaceAll(':', ' ')),
    summary: [number > 1 && `round ${number}`, count(calls.length, 'tool call'), errors > 0 && count(errors, 'error')]
      .filter(Boolean)
      .join(' · '),
    tone: 'blue',
    body: groups.map(
      (group = [], index) =>
        html`<details class="turns" ${index === groups.length - 1 && 'open'}><summary>Lines ${index * GROUP_SIZE + 1} to ${index * GROUP_SIZE + group.length}${summariseLines(group)}</summary>${group.map(lineView)}</details>`,
    ),
  };
}

function summariseLines(lines: TranscriptLine[]): string {
  const tools = Map.groupBy(
    lines.filter(({ callId }) => callId),
    ({ label }) => label,
  );
  return [...tools].map(([label, { length }]) => ` · ${length} ${label}`).join('');
}

const asText = (value: unknown) => (typeof value === 'string' ? value : JSON.stringify(value ?? '', null, 2));

/** One block of a conversation in full. A tool call is shown with its result. */
export function blockView(block: Block, result: ToolResultBlock | undefined, to: Addresses): Content {
  if (block.type === 'text' || block.type === 'recap') return output(block.text);
  if (block.type === 'thinking') return output(block.thinking);
  if (block.type !== 'tool_use') return output(asText(block.type === 'other' ? block.value : block));
  if (!result) return [inputView(block), html`<small>No result is stored.</small>`];
  const text = asText(result.content);
  const whole = /\boutput:([0-9a-f]{16})\b/.exec(text)?.[1];
  return html`${inputView(block)}<h3>${result.is_error ? 'Error' : 'Result'}</h3>${output(text)}
${whole && html`<p>The model was shown a part. <a href="${to('log', { name: whole })}">The whole output</a></p>`}`;
}

function inputView({ name, input }: ToolUseBlock): Content {
  const { command, path, old_str: before = '', new_str, file_text, insert_text } = input;
  if (name === 'bash' && typeof command === 'string') return output(command);
  if (name !== EDITOR_TOOL || command === 'view') {
    const flat = JSON.stringify(input);
    return output(flat.length <= 100 ? flat : asText(input));
  }
  return replacementView(asText(path), asText(before), asText(new_str ?? file_text ?? insert_text ?? ''));
}
