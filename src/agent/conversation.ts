import type Anthropic from '@anthropic-ai/sdk';
import type { Effort } from '../config/repository.ts';
import { errorMessage, UserError } from '../config/user-error.ts';
import { Compactor } from './compaction.ts';
import { FatalError } from './errors.ts';
import { Outputs } from './outputs.ts';
import type { Role } from './roles/role.ts';
import { type Tool, ToolError, type ToolOutput } from './tools/tool.ts';
import { Transcript, toolCalls } from './transcript.ts';
import { type AgentContext, createTurnRunner } from './turn.ts';

/** What sets one conversation apart from the others of its run. */
export interface ConversationOptions<Result> {
  /** The name under which the transcript is stored. It is unique in its run. */
  name: string;
  role: Role<Result>;
  model: string;
  effort?: Effort;
  tools: Tool[];
  /** Checks a well-formed result before it is accepted. If it returns text, that goes back to the model instead. */
  validate?(result: Result): Promise<string | undefined>;
  /** Returns the changes to files since it was last called. They are stored with the tool results. */
  takePatch?(): Promise<Buffer | undefined>;
  /** Returns what has come in, such as maintainers' comments, and is not among `known`. Asked before every turn. */
  news?(known: string[]): Promise<{ ids: string[]; text: string } | undefined>;
  /** Whether a result is refused while there are comments that the model has not read. */
  awaitsComments?: boolean;
  onToolCall(description: string): void;
  /** Called after a compaction, which may have cleared what tools told the model. */
  onCompaction?(): void;
}

const MAX_RESULT_CHARACTERS = 40_000;
const MIN_RESULT_CHARACTERS = 600;
/** How often, in one round, the model may stop without a result, give a malformed one, or crash a tool. */
const MAX_MISTAKES = 3;
const UNREAD_COMMENTS = 'Not finished yet: a maintainer has commented. Read that, then hand in your result again.';

/** The agent loop: ask the model, run its tools, and stop when a call of its result tool is accepted. */
export class Conversation<Result> {
  readonly #context: AgentContext;
  readonly #options: ConversationOptions<Result>;
  readonly #outputs: Outputs;
  #mistakes = { stops: 0, shapes: 0, crashes: 0 };

  constructor(context: AgentContext, options: ConversationOptions<Result>) {
    this.#context = context;
    this.#options = options;
    this.#outputs = new Outputs(context.journal);
  }

  /** Runs one round, from a request to its result. After a restart it goes on from where the stored transcript ends. */
  async ask(round: number, request: () => Promise<string> | string): Promise<Result> {
    const { name, role, model, effort, tools, onCompaction } = this.#options;
    const transcript = await Transcript.load(this.#context.journal, name);
    const definitions = [...tools, ...role.resultTools].map(({ definition }) => definition);
    const prompt = { model, effort, system: role.prompt, tools: definitions };
    const promptBytes = Buffer.byteLength(JSON.stringify(prompt));
    const takeTurn = createTurnRunner(this.#context, prompt, promptBytes, transcript);
    const compactor = new Compactor(transcript, this.#outputs, round, promptBytes);
    const tell = async (text: string) =>
      transcript.append({ round, role: 'user', content: await this.#withPictures(text) });
    const remind = () => {
      if (++this.#mistakes.stops > MAX_MISTAKES) throw this.#giveUp('kept stopping without giving its result');
      return tell(`Carry on, and end by calling ${role.resultTools[0].definition.name}. Plain text reaches nobody.`);
    };

    this.#mistakes = { stops: 0, shapes: 0, crashes: 0 };
    for (;;) {
      const last = transcript.lastEntry(round);
      if (!last) await tell(await request());
      else if (last.accepted) return this.#parse(last.accepted.tool, last.accepted.input);
      else if (toolCalls(last).length > 0) await this.#answer(round, transcript, compactor.resultCharacters);
      else if (compactor.due === 'compaction') await compactor.compact().then(onCompaction);
      else if (last.role === 'assistant' && !last.paused) await remind();
      else if (compactor.due === 'notes') await compactor.askForNotes();
      else {
        if (!last.paused) await this.#passOnNews(round, transcript);
        const turn = await takeTurn(round);
        if (turn.kind === 'silent') await remind();
        if (turn.kind === 'overflow') await compactor.recover(turn.window).then(onCompaction);
      }
    }
  }

  /** The news that the present context lacks. What a compaction has cleared is new again. */
  #news({ context }: Transcript) {
    return this.#options.news?.(context.flatMap(({ heard }) => heard ?? []));
  }

  async #passOnNews(round: number, transcript: Transcript): Promise<void> {
    const news = await this.#news(transcript);
    if (!news) return;
    const content = await this.#withPictures(news.text);
    await transcript.append({ round, role: 'user', content, heard: news.ids });
  }

  /** A text, and then the pictures that it has labels for. */
  async #withPictures(text: string): Promise<Anthropic.ContentBlockParam[]> {
    const pictures = (await this.#context.pictures?.blocksFor(text)) ?? [];
    return [{ type: 'text', text: text.toWellFormed() }, ...pictures];
  }

  /** Runs the calls in order and answers every one, in one message that shows about `room` characters at most. */
  async #answer(round: number, transcript: Transcript, room: number): Promise<void> {
    const { tools, role, validate, awaitsComments, takePatch, onToolCall } = this.#options;
    const { budget, signal } = this.#context;
    const calls = toolCalls(transcript.lastEntry(round));
    const content: Anthropic.ToolResultBlockParam[] = [];
    let accepted: { tool: string; input: unknown } | undefined;
    let mayHaveWritten = false;
    let ms = 0;

    const answer = async (
      { name, input }: Anthropic.ToolUseBlockParam,
      tool: Tool | undefined,
    ): Promise<ToolOutput> => {
      if (accepted) throw new ToolError('Not run: you had already given your result.');
      if (role.resultTools.some(({ definition }) => definition.name === name)) {
        const result = this.#parse(name, input);
        if (content.some(({ is_error }) => is_error)) {
          throw new ToolError('An earlier call in this turn failed. Look at that first.');
        }
        mayHaveWritten = true;
        const rejection = await validate?.(result);
        if (rejection === undefined && awaitsComments && (await this.#news(transcript))) return UNREAD_COMMENTS;
        if (rejection === undefined) accepted = { tool: name, input };
        return rejection ?? 'Received.';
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
        throw this.#toToolError(error);
      } finally {
        ms += Date.now() - started;
      }
    };

    let left = room;
    for (const call of calls) {
      signal.throwIfAborted();
      const tool = tools.find(({ definition }) => definition.name === call.name);
      const { text, images = [], failed } = await settleToolCall(answer(call, tool));
      const share = Math.max(MIN_RESULT_CHARACTERS, call === calls.at(-1) ? left : Math.floor(left / 2));
      const limit = Math.min(share, tool?.shownCharacters ?? MAX_RESULT_CHARACTERS);
      const shown = await this.#outputs.shorten(text.trim() ? text : '[no output]', limit);
      left -= shown.length;
      const result = images.length > 0 ? [{ type: 'text', text: shown } as const, ...images] : shown;
      content.push({ type: 'tool_result', tool_use_id: call.id, content: result, ...(failed && { is_error: true }) });
    }
    const patch = mayHaveWritten ? await takePatch?.() : undefined;
    const charge = budget.chargeTools(ms);
    await transcript.append({ round, role: 'user', content, ...(accepted && { accepted }) }, { patch, charge });
    this.#mistakes.stops = 0;
    if (!accepted && this.#mistakes.shapes > MAX_MISTAKES)
      throw this.#giveUp('kept giving a result of the wrong shape');
  }

  /**
   * Turns a tool's crash into an error that the model is shown, so that one odd input does not end the run. A broken
   * machine is not the model's to work around, so that error is passed on.
   */
  #toToolError(error: unknown): unknown {
    const endsRun = error instanceof UserError || this.#context.signal.aborted;
    if (error instanceof ToolError || endsRun || ++this.#mistakes.crashes > MAX_MISTAKES) return error;
    // A system error's message would show the host's paths.
    return new ToolError(`The tool broke down: ${Object(error).syscall ? Object(error).code : errorMessage(error)}`);
  }

  #parse(name: string, input: unknown): Result {
    const tool = this.#options.role.resultTools.find(({ definition }) => definition.name === name);
    if (!tool) throw new Error(`The transcript ends with ${name}, which is not this role's result tool.`);
    try {
      return tool.parse(input);
    } catch (error) {
      this.#mistakes.shapes++;
      throw error;
    }
  }

  #giveUp(what: string): FatalError {
    return new FatalError('blocked', `The ${this.#options.role.name} ${what}.`, 'Say more exactly what is wanted.');
  }
}

async function settleToolCall(
  answer: Promise<ToolOutput>,
): Promise<{ text: string; images?: Anthropic.ImageBlockParam[]; failed: boolean }> {
  try {
    const output = await answer;
    return { ...(typeof output === 'string' ? { text: output } : output), failed: false };
  } catch (error) {
    if (error instanceof ToolError) return { text: error.message, failed: true };
    throw error;
  }
}
