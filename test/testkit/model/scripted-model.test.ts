import Anthropic from '@anthropic-ai/sdk';
import { describe, expect, it, onTestFinished } from 'vitest';
import {
  bash,
  broken,
  call,
  create,
  cutOff,
  httpError,
  refuse,
  replace,
  say,
  search,
  together,
  view,
} from '../../../testkit/model/replies.ts';
import { ScriptedModel } from '../../../testkit/model/scripted-model.ts';

const tool = (name, schema = {}, rest = {}) => ({ name, input_schema: { type: 'object', ...schema }, ...rest });
const strict = (properties, rest = {}) =>
  tool('finish', { properties, additionalProperties: false, ...rest }, { strict: true });
const many = (count, make) => Array.from({ length: count }, (_, index) => make(index));
const fields = (count, schema) => Object.fromEntries(many(count, (index) => [`f${index}`, schema]));
const user = (content) => ({ role: 'user', content });
const assistant = (content) => ({ role: 'assistant', content });
const text = (words, rest = {}) => ({ type: 'text', text: words, ...rest });
const use = (id) => ({ type: 'tool_use', id, name: 'bash', input: {} });
const result = (id, rest = {}) => ({ type: 'tool_result', tool_use_id: id, content: 'ok', ...rest });
const cache_control = { type: 'ephemeral' };
const task = user('Fix it');

async function start(coder = [], options = {}) {
  const model = (await ScriptedModel.start(options)).script({ coder });
  onTestFinished(() => model.close());
  const client = new Anthropic({
    apiKey: model.env.ANTHROPIC_API_KEY,
    baseURL: model.env.ANTHROPIC_BASE_URL,
    maxRetries: 0,
  });
  const base = { model: 'claude-opus-5-5', max_tokens: 1000, tools: [tool('finish')], messages: [task] };
  const send = (changes = {}, request = {}) => client.messages.stream({ ...base, ...changes }, request).finalMessage();
  return { model, client, base, send };
}

describe('replies', () => {
  it('streams signed thinking, text and several calls', async () => {
    const { send } = await start([together(say('Looking 👀'), view('a.js'), search('x'), replace('a.js', 'x', 'y'))]);
    expect(await send()).toMatchObject({
      stop_reason: 'tool_use',
      content: [
        { type: 'thinking', thinking: '', signature: expect.stringMatching(/./) },
        { text: 'Looking 👀' },
        { name: 'str_replace_based_edit_tool', input: { command: 'view', path: 'a.js' } },
        { name: 'search', input: { pattern: 'x' } },
        { input: { command: 'str_replace', old_str: 'x', new_str: 'y' } },
      ],
    });
  });

  it('answers each role from its own queue, and says when one is empty', async () => {
    const { model, client, base, send } = await start([say('spare')]);
    model.script({ planner: [call('submit_plan', { goal: 'g' })] });
    const tools = [{ type: 'bash_20250124', name: 'bash' }, tool('submit_plan')];
    expect((await client.messages.create({ ...base, tools })).content[1].input).toEqual({ goal: 'g' });
    await expect(send({ tools }, { maxRetries: 2 })).rejects.toMatchObject({ status: 400 });
    expect(model.refusals).toEqual([expect.stringContaining('no reply left for the planner')]);
    expect(model.unused).toEqual({ coder: [say('spare')] });
  });

  it('shows a reply function the tool results, and records what it throws', async () => {
    const { model, send } = await start([
      bash('ls'),
      async ({ results }) => say(`saw ${results[0].text}`),
      () => expect.fail('wrong prompt'),
    ]);
    const { content } = await send();
    const reply = await send({ messages: [task, assistant(content), user([result(content[1].id)])] });
    expect(reply.content[1].text).toBe('saw ok');
    await expect(send()).rejects.toThrow();
    expect(model.refusals).toEqual(['The script failed: wrong prompt']);
  });

  it('cuts a tool input, refuses, and overrides usage', async () => {
    const { send } = await start([
      cutOff(create('a.js', 'x'.repeat(200))),
      refuse('cyber'),
      { ...say('dear'), usage: { output_tokens: 9000 } },
    ]);
    const cut = await send();
    expect([cut.stop_reason, cut.content[1].input]).toEqual(['max_tokens', { command: 'create', path: 'a.js' }]);
    expect(await send()).toMatchObject({ stop_reason: 'refusal', stop_details: { category: 'cyber' } });
    expect((await send()).usage.output_tokens).toBe(9000);
  });

  it('takes its own turn last only after a pause', async () => {
    const { send } = await start([{ ...say('so far'), stopReason: 'pause_turn' }, say('the rest')]);
    const paused = await send();
    expect((await send({ messages: [task, assistant(paused.content)] })).stop_reason).toBe('end_turn');
  });

  it.each([
    [
      httpError(429, { code: 'enforced_spend_limit_reached' }),
      { status: 429, errorCode: 'enforced_spend_limit_reached' },
    ],
    [broken('error'), { status: undefined, type: 'overloaded_error' }],
    [broken('drop'), { name: 'APIConnectionError' }],
    [broken('close'), { name: 'AnthropicError' }],
  ])('fails as scripted: %j', async (reply, error) => {
    const { model, send } = await start([reply]);
    await expect(send()).rejects.toMatchObject(error);
    expect(model.refusals).toEqual([]);
  });

  it('stalls until the client gives up', async () => {
    const { send } = await start([broken('stall')]);
    await expect(send({}, { streamIdleTimeout: 50 })).rejects.toThrow(Anthropic.APIConnectionTimeoutError);
  });
});

describe('refusals', () => {
  const asked = [task, assistant([use('a')])];
  it.each([
    [/temperature/, { temperature: 1 }],
    [/top_k/, { top_k: 1 }],
    [/surprise: Extra inputs/, { surprise: 1 }],
    [/prefill/, { messages: [task, assistant('Sure')] }],
    [/enabled/, { thinking: { type: 'enabled', budget_tokens: 2000 } }],
    [/disabled/, { thinking: { type: 'disabled' } }],
    [/adaptive/, { model: 'claude-haiku-4-5', thinking: { type: 'adaptive' } }],
    [/effort/, { model: 'claude-haiku-5-5', thinking: { type: 'disabled' }, output_config: { effort: 'max' } }],
    [/tool_choice/, { tool_choice: { type: 'any' } }],
    [/without `tool_result`/, { messages: [...asked, user('next')] }],
    [/before any other/, { messages: [...asked, user([text('first'), result('a')])] }],
    [/unexpected `tool_use_id`/, { messages: [...asked, user([result('a'), result('b')])] }],
    [/single result/, { messages: [...asked, user([result('a'), result('a')])] }],
    [/is_error/, { messages: [...asked, user([result('a', { content: '', is_error: true })])] }],
    [/non-empty content/, { messages: [task, assistant([]), task] }],
    [/non-whitespace/, { messages: [user([text('')])] }],
    [/surrogate/, { messages: [user('👀'.slice(0, 1))] }],
    [/Found 5/, { cache_control, system: many(4, () => text('s', { cache_control })) }],
    [/ttl='1h'/, { cache_control: { ...cache_control, ttl: '1h' }, system: [text('s', { cache_control })] }],
    [/additionalProperties/, { tools: [tool('finish', {}, { strict: true })] }],
    [/minimum/, { tools: [strict({ line: { type: 'integer', minimum: 1 } })] }],
    [/minItems/, { tools: [strict({ list: { type: 'array', minItems: 2 } })] }],
    [/Recursive/, { tools: [strict({ child: { $ref: '#' } })] }],
    [/optional parameters \(25\)/, { tools: [strict(fields(25, { type: 'string' }))] }],
    [/union types \(17\)/, { tools: [strict(fields(17, { type: ['string', 'null'] }))] }],
    [/strict tools \(21\)/, { tools: many(21, (index) => ({ ...strict({}), name: `t${index}` })) }],
    [/unique/, { tools: [tool('finish'), tool('finish')] }],
    [/tools.0.name/, { tools: [{ type: 'text_editor_20250728', name: 'editor' }] }],
    [/input_schema: Extra/, { tools: [{ ...tool('bash'), type: 'bash_20250124' }] }],
    [/prompt is too long/, { messages: [user('x'.repeat(9000))] }],
  ])('answers 400 with %s', async (message, changes) => {
    const { model, send } = await start([say('unused')], { contextWindow: 2000 });
    await expect(send(changes)).rejects.toMatchObject({ status: 400, type: 'invalid_request_error' });
    expect(model.refusals).toEqual([expect.stringMatching(message)]);
    expect(model.unused.coder).toHaveLength(1);
  });

  it('checks the key, the version and the model', async () => {
    const { send } = await start([say('unused')]);
    await expect(send({}, { headers: { authorization: 'Bearer no' } })).rejects.toThrow(Anthropic.AuthenticationError);
    await expect(send({}, { headers: { 'anthropic-version': null } })).rejects.toThrow(/anthropic-version/);
    await expect(send({ model: 'claude-sonnet-4-5' })).rejects.toThrow(Anthropic.NotFoundError);
  });
});

describe('history', () => {
  const unthinking = (turns) => (messages) =>
    messages.map((message, index) => (turns.includes(index) ? assistant(message.content.slice(1)) : message));

  async function resend(change, rest = {}) {
    const { send } = await start(many(4, () => say('next')));
    const messages = [task];
    for (const turn of [1, 2, 3]) messages.push(assistant((await send({ messages })).content), user(`turn ${turn}`));
    return send({ messages: change(messages), ...rest });
  }

  it.each([
    ['a moved cache mark', (messages) => messages.with(0, user([text('Fix it', { cache_control })]))],
    ['thinking removed from the start', unthinking([1])],
    ['thinking removed from the end', unthinking([5])],
    ['all thinking removed', unthinking([1, 3, 5])],
  ])('allows %s', async (_name, change) => {
    expect((await resend(change)).stop_reason).toBe('end_turn');
  });

  it.each([
    ['an edited message', (messages) => messages.with(2, user('trimmed')), {}],
    ['thinking removed from the middle', unthinking([3]), {}],
    ['a new system prompt', (messages) => messages, { system: 'new' }],
    ['a new tool', (messages) => messages, { tools: [tool('finish'), tool('search')] }],
  ])('refuses %s', async (_name, change, rest) => {
    await expect(resend(change, rest)).rejects.toThrow(/bound to a different conversation/);
  });
});

describe('prompt caching', () => {
  const long = user('x'.repeat(4000));

  async function secondUsage(changes, { first = long, minutes = 0 } = {}) {
    let now = 0;
    const { send } = await start([say('one'), say('two')], { now: () => now });
    const { usage } = await send({ cache_control, messages: [first] });
    now = minutes * 60_000;
    return [usage, (await send({ cache_control, messages: [first, task], ...changes })).usage];
  }

  it('reads what the last request wrote, and writes the rest', async () => {
    const [first, second] = await secondUsage({}, { minutes: 4 });
    expect(first).toMatchObject({ input_tokens: 0, cache_read_input_tokens: 0 });
    expect(first.cache_creation_input_tokens).toBeGreaterThan(1000);
    expect(second.cache_read_input_tokens).toBe(first.cache_creation_input_tokens);
    expect(second.cache_creation_input_tokens).toBeLessThan(20);
  });

  it.each([
    ['after five minutes', {}, { minutes: 5 }],
    ['below the minimum', {}, { first: task }],
    ['without a breakpoint', { cache_control: undefined }, {}],
    ['at another effort', { output_config: { effort: 'low' } }, {}],
    ['more than 20 blocks back', { messages: [long, ...many(20, () => task)] }, {}],
  ])('reads nothing %s', async (_name, changes, options) => {
    expect((await secondUsage(changes, options))[1].cache_read_input_tokens).toBe(0);
  });
});
