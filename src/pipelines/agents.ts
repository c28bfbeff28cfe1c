import { Conversation, type ConversationOptions } from '../agent/conversation.ts';
import { chooseEffort } from '../agent/effort.ts';
import { Instructions } from '../agent/instructions.ts';
import { Outputs } from '../agent/outputs.ts';
import { joinPrompt } from '../agent/prompt.ts';
import type { ToolContext } from '../agent/tools/context.ts';
import { createTools } from '../agent/tools/toolbox.ts';
import { ROLES } from '../config/roles.ts';
import { createVerifier } from '../verify/verifier.ts';
import type { Verifier } from '../verify/verifier-contract.ts';
import type { PipelineContext } from './context.ts';
import { liveCommentsPrompt } from './inbox.ts';
import { referencesPrompt, withLinks, withoutPulls } from './links.ts';

/** A checkout for a role whose edits are thrown away. Dependencies are installed only if the role needs them. */
export function scratchCheckout(pipeline: PipelineContext, commit: string, mayRun: boolean) {
  const checkout = pipeline.workspace.beginCheckout(commit);
  let preparing: { verifier: Verifier; done: Promise<unknown> } | undefined;
  const installed = () => {
    // The installer may replace the verifier while a reviewer is at work.
    const { verifier } = pipeline;
    if (preparing?.verifier !== verifier)
      preparing = { verifier, done: pipeline.inBackground(checkout.filled.then(() => verifier.prepare(checkout))) };
    return preparing.done;
  };
  // Every tool that can change a checkout waits for its install first.
  const isUntouched = () => preparing === undefined;
  return { checkout, writable: mayRun, mayRun, installed, isUntouched, remove: () => checkout.remove() };
}

/**
 * Runs `work` in a workspace that holds the base's history and nothing else. Commands can read every object of their
 * workspace, so in a shared one a role could read the change, and the coder that role's files.
 */
export async function apart<T>(pipeline: PipelineContext, work: (pipeline: PipelineContext) => Promise<T>): Promise<T> {
  const workspace = await pipeline.workspace.isolated(pipeline.base, pipeline.signal);
  const verifierOptions = { ...pipeline.verifierOptions, workspace, onto: undefined };
  try {
    const verifier = await createVerifier(verifierOptions);
    return await work({ ...pipeline, workspace, verifier, verifierOptions }).finally(() => verifier.close());
  } finally {
    await workspace.close();
  }
}

/** Starts a conversation in a role, with the role's model, and its tools on a checkout. */
export function createAgent<Result>(
  pipeline: PipelineContext,
  access: Pick<ToolContext, 'checkout' | 'writable' | 'mayRun' | 'installed' | 'onCreate'>,
  options: Omit<ConversationOptions<Result>, 'model' | 'effort' | 'tools' | 'onToolCall' | 'onCompaction'>,
): { conversation: Conversation<Result>; instructions: Instructions } {
  const instructions = new Instructions(pipeline.repository, pipeline.trustedFiles, pipeline.config.context);
  const context: ToolContext = {
    ...access,
    sandbox: pipeline.executionHost.sandbox,
    signal: pipeline.signal,
    outputs: new Outputs(pipeline.journal),
    withServices: (script) => pipeline.verifier.withServices(script),
    instructionsFor: (path) => instructions.above([path]),
  };
  const tools = createTools(options.role.name, context, {
    app: pipeline.verifier.app,
    commands: pipeline.config.tools,
    operatorTools: pipeline.operatorTools,
  });
  const isCoder = options.role.name === 'coder';
  const conversation = new Conversation(pipeline, {
    ...options,
    model: pipeline.config.model[ROLES[options.role.name]],
    effort: chooseEffort(options.role.name, pipeline.config),
    tools,
    awaitsComments: isCoder,
    news: async (known) => {
      const all = (await (isCoder ? pipeline.inbox?.take() : pipeline.inbox?.read())) ?? [];
      const fresh = all.filter(({ id, text }) => text && !known.includes(id));
      if (fresh.length === 0) return options.news?.(known);
      const { references } = await withLinks(pipeline, {
        discussion: fresh.map((one) => ({ ...one, maintainer: true })),
      });
      const shown = options.role.name === 'examiner' ? withoutPulls(references) : references;
      return {
        ids: fresh.map(({ id }) => id),
        text: joinPrompt(liveCommentsPrompt(fresh, isCoder), referencesPrompt(shown)),
      };
    },
    onToolCall: (description) => pipeline.report({ kind: 'tool', description }),
    onCompaction: () => instructions.forgetNested(),
  });
  return { conversation, instructions };
}
