import type Anthropic from '@anthropic-ai/sdk';
import { errorMessage, UserError } from '../config/user-error.ts';
import { Compactor } from './compaction.ts';
import { FatalError } from './errors.ts';
import { Outputs } from './outputs.ts';
import type { Role } from './roles/role.ts';
import { type Tool, ToolError } from './tools/tool.ts';
import { Transcript, toolCalls } from './transcript.ts';
import { type AgentContext, createTurnRunner } from './turn.ts';

export interface ConversationOptions<Result> {
  /** Unique in its run. */
  name: string;
  role: Role<Result>;
  model: string;
  tools: Tool[];
  /** Sees a valid result before it is accepted. Text that it returns goes back to the model instead. */
  validate?(result: Result): Promise<string | undefined>;
  /** The changes to files since the last call, if there are any. */
  takePatch?(): Promise<Buffer | undefined>;
  onToolCall(description: string): void;
  /** What tools have told the model may have left its context. */
  onCompaction?(): void;
}

const RESULT_CHARACTERS = { most: 40_000, least: 600 };
const MAX_MISSTEPS = 3;

/** The one loop: ask the model, run its tools, and stop when its result tool's call is accepted. */
export class Conversation<Result> {
  readonly #context: AgentContext;
  readonly #options: ConversationOptions<Result>;
  readonly #outputs: Outputs;
  #missteps = { stops: 0, shapes: 0, crashes: 0 };

  constructor(context: AgentContext, options: ConversationOptions<Result>) {
    this.#context = context;
    this.#options = options;
    this.#outputs = new Outputs(context.journal);
  }

  /** Runs a round to its result, from wherever the stored transcript ends. */
  async ask(round: number, request: () => Promise<string> | string): Promise<Result> {
    const { name, role, model, tools, onCompaction } = this.#options;
    const transcript = await Transcript.load(this.#context.journal, name);
    const definitions = [...tools, ...role.resultTools].map(({ definition }) => definition);
    const prompt = { model, system: role.prompt, tools: definitions };
    const promptBytes = Buffer.byteLength(JSON.stringify(prompt));
    const takeTurn = createTurnRunner(this.#context, prompt, promptBytes, transcript);
    const compactor = new Compactor(transcript, this.#outputs, round, promptBytes);
    const tell = (text: string) =>
      transcript.append({ round, role: 'user', content: [{ type: 'text', text: text.toWellFormed() }] });
    const remind = () => {
      if (++this.#missteps.stops > MAX_MISSTEPS) throw this.#givenUp('kept stopping without giving its result');
      return tell(`Carry on, and end by calling ${role.resultTools[0].definition.name}. Plain text reaches nobody.`);
    };

    this.#missteps = { stops: 0, shapes: 0, crashes: 0 };
    for (;;) {
      const last = transcript.lastOf(round);
      if (!last) await tell(await request());
      else if (last.accepted) return this.#parse(last.accepted.tool, last.accepted.input);
      else if (toolCalls(last).length > 0) await this.#answer(round, transcript, compactor.resultCharacters);
      else if (compactor.due === 'compaction') await compactor.compact().then(onCompaction);
      else if (last.role === 'assistant' && !last.paused) await remind();
      else if (compactor.due === 'notes') await compactor.askForNotes();
      else {
        const turn = await takeTurn(round);
        if (turn.kind === 'silent') await remind();
        if (turn.kind === 'overflow') await compactor.recover(turn.window).then(onCompaction);
      }
    }
  }

  /** Runs the calls in order and answers every one, in one message that shows about `room` characters at most. */
  async #answer(round: number, transcript: Transcript, room: number): Promise<void> {
    const { tools, role, validate: object, takePatch, onToolCall } = this.#options;
    const { budget, signal } = this.#context;
    const calls = toolCalls(transcript.lastOf(round));
    const content: Anthropic.ToolResultBlockParam[] = [];
    let accepted: { tool: string; input: unknown } | undefined;
    let mayHaveWritten = false;
    let ms = 0;

    const answer = async ({ name, input }: Anthropic.ToolUseBlockParam, tool: Tool | undefined): Promise<string> => {
      if (accepted) throw new ToolError('Not run: you had already given your result.');
      if (role.resultTools.some(({ definition }) => definition.name === name)) {
        const result = this.#parse(name, input);
        if (content.some(({ is_error }) => is_error)) {
          throw new ToolError('An earlier call in this turn failed. Look at that first.');
        }
        mayHaveWritten = true;
        const objection = await object?.(result);
        if (objection === undefined) accepted = { tool: name, input };
        return objection ?? 'Received.';
      }
      if (!tool) throw new ToolError(`There is no tool named ${name}.`);
      const call = tool.prepare(input);
      onToolCall(call.description);
      mayHaveWritten ||= call.writes;
      await call.ready;
      const started = Date.now();
      try {
        return await call.run(budget.msLeft - ms, signal);
      } catch (error) {
        throw this.#forTheModel(error);
      } finally {
        ms += Date.now() - started;
      }
    };

    let left = room;
    for (const call of calls) {
      signal.throwIfAborted();
      const tool = tools.find(({ definition }) => definition.name === call.name);
      const { text, failed } = await settleToolCall(answer(call, tool));
      const share = Math.max(RESULT_CHARACTERS.least, call === calls.at(-1) ? left : Math.floor(left / 2));
      const limit = Math.min(share, tool?.shownCharacters ?? RESULT_CHARACTERS.most);
      const shown = await this.#outputs.shown(text.trim() ? text : '[no output]', limit);
      left -= shown.length;
      content.push({ type: 'tool_result', tool_use_id: call.id, content: shown, ...(failed && { is_error: true }) });
    }
    const patch = mayHaveWritten ? await takePatch?.() : undefined;
    const charge = budget.chargeTools(ms);
    await transcript.append({ round, role: 'user', content, ...(accepted && { accepted }) }, { patch, charge });
    this.#missteps.stops = 0;
    if (!accepted && this.#missteps.shapes > MAX_MISSTEPS)
      throw this.#givenUp('kept giving a result of the wrong shape');
  }

  /** One odd input that trips a tool up should not cost the run. A broken machine is not the model's to work around. */
  #forTheModel(error: unknown): unknown {
    const endsRun = error instanceof UserError || this.#context.signal.aborted;
    if (error instanceof ToolError || endsRun || ++this.#missteps.crashes > MAX_MISSTEPS) return error;
    // A system error's message would show the host's paths.
    return new ToolError(`The tool broke down: ${Object(error).syscall ? Object(error).code : errorMessage(error)}`);
  }

  #parse(name: string, input: unknown): Result {
    const tool = this.#options.role.resultTools.find(({ definition }) => definition.name === name);
    if (!tool) throw new Error(`The transcript ends with ${name}, which is not this role's result tool.`);
    try {
      return tool.parse(input);
    } catch (error) {
      this.#missteps.shapes++;
      throw error;
    }
  }

  #givenUp(what: string): FatalError {
    return new FatalError('blocked', `The ${this.#options.role.name} ${what}.`, 'Say more exactly what is wanted.');
  }
}

async function settleToolCall(answer: Promise<string>): Promise<{ text: string; failed: boolean }> {
  try {
    return { text: await answer, failed: false };
  } catch (error) {
    if (error instanceof ToolError) return { text: error.message, failed: true };
    throw error;
  }
}
