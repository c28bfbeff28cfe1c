import type Anthropic from '@anthropic-ai/sdk';
import { keepEnds } from '../policy/text.ts';
import { Halt } from './halt.ts';
import type { Role } from './roles/role.ts';
import { type Tool, ToolError } from './tools/tool.ts';
import { Transcript } from './transcript.ts';
import { type AgentContext, turnTaker } from './turn.ts';

export interface ConversationOptions<Result> {
  /** Unique in its run. */
  name: string;
  role: Role<Result>;
  model: string;
  tools: Tool[];
  /** Sees a valid result before it is accepted. Text that it returns goes back to the model instead. */
  object?(result: Result): Promise<string | undefined>;
  /** The changes to files since the last call, if there are any. */
  takePatch?(): Promise<Buffer | undefined>;
  onToolCall(description: string): void;
}

const MAX_RESULT_CHARACTERS = 40_000;
const MAX_MISSTEPS = 3;

/** The one loop: ask the model, run its tools, and stop when its result tool's call is accepted. */
export class Conversation<Result> {
  readonly #context: AgentContext;
  readonly #options: ConversationOptions<Result>;
  #missteps = 0;

  constructor(context: AgentContext, options: ConversationOptions<Result>) {
    this.#context = context;
    this.#options = options;
  }

  /** Runs a round to its result, from wherever the stored transcript ends. */
  async ask(round: number, request: () => Promise<string> | string): Promise<Result> {
    const { name, role, model, tools } = this.#options;
    const transcript = await Transcript.load(this.#context.journal, name);
    const definitions = [...tools, ...role.resultTools].map(({ definition }) => definition);
    const takeTurn = turnTaker(this.#context, { model, system: role.prompt, tools: definitions }, transcript);
    const tell = (text: string) => transcript.append({ round, role: 'user', content: [{ type: 'text', text }] });
    const remind = () => {
      this.#misstep('kept stopping without giving its result');
      return tell(`Carry on, and end by calling ${role.resultTools[0].definition.name}. Plain text reaches nobody.`);
    };

    this.#missteps = 0;
    for (;;) {
      const last = transcript.lastOf(round);
      const calls = last?.content.filter((block) => block.type === 'tool_use') ?? [];
      if (!last) await tell(await request());
      else if (last.accepted) return this.#parse(last.accepted.tool, last.accepted.input);
      else if (calls.length > 0) await this.#answer(round, calls, transcript);
      else if (last.role === 'assistant' && !last.paused) await remind();
      else if ((await takeTurn(round)) === 'silent') await remind();
    }
  }

  /** Runs the calls in order and answers every one, in one message. */
  async #answer(round: number, calls: Anthropic.ToolUseBlockParam[], transcript: Transcript): Promise<void> {
    const { tools, role, object, takePatch, onToolCall } = this.#options;
    const content: Anthropic.ToolResultBlockParam[] = [];
    let accepted: { tool: string; input: unknown } | undefined;
    let mayHaveWritten = false;
    let ms = 0;

    const answer = async ({ name, input }: Anthropic.ToolUseBlockParam): Promise<string> => {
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
      const tool = tools.find(({ definition }) => definition.name === name);
      if (!tool) throw new ToolError(`There is no tool named ${name}.`);
      const call = tool.prepare(input);
      onToolCall(call.description);
      mayHaveWritten ||= call.writes;
      await call.ready;
      const started = Date.now();
      return call.run(this.#context.budget.msLeft - ms).finally(() => {
        ms += Date.now() - started;
      });
    };

    for (const call of calls) {
      const reply = { type: 'tool_result', tool_use_id: call.id } as const;
      try {
        content.push({ ...reply, content: keepEnds(await answer(call), MAX_RESULT_CHARACTERS).toWellFormed() });
      } catch (error) {
        if (!(error instanceof ToolError)) throw error;
        content.push({ ...reply, content: keepEnds(error.message, MAX_RESULT_CHARACTERS), is_error: true });
      }
    }
    const patch = mayHaveWritten ? await takePatch?.() : undefined;
    const charge = this.#context.budget.chargeTools(ms);
    await transcript.append({ round, role: 'user', content, ...(accepted && { accepted }) }, { patch, charge });
    if (!accepted && this.#missteps > MAX_MISSTEPS) this.#misstep('kept giving a result of the wrong shape');
  }

  #parse(name: string, input: unknown): Result {
    const tool = this.#options.role.resultTools.find(({ definition }) => definition.name === name);
    if (!tool) throw new Error(`The transcript ends with ${name}, which is not this role's result tool.`);
    try {
      return tool.parse(input);
    } catch (error) {
      this.#missteps++;
      throw error;
    }
  }

  #misstep(what: string): void {
    if (++this.#missteps <= MAX_MISSTEPS) return;
    throw new Halt('blocked', `The ${this.#options.role.name} ${what}.`, 'Say more exactly what is wanted.');
  }
}
