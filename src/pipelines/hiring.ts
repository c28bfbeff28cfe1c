import { Conversation, type ConversationOptions } from '../agent/conversation.ts';
import { Instructions } from '../agent/instructions.ts';
import { Outputs } from '../agent/outputs.ts';
import { toolsFor } from '../agent/tools/toolbox.ts';
import type { Worktree } from '../agent/tools/worktree.ts';
import type { Workshop } from './workshop.ts';

/** A checkout for a role whose edits go nowhere. Dependencies are installed only if it turns out to need them. */
export function throwaway(shop: Workshop, commit: string, mayRun: boolean) {
  const checkout = shop.workspace.beginCheckout(commit);
  let preparing: Promise<unknown> | undefined;
  const installed = () => {
    preparing ??= shop.meanwhile(checkout.filled.then(() => shop.verifier.prepare(checkout)));
    return preparing;
  };
  // Every tool that can change a checkout waits for its install first.
  const isUntouched = () => preparing === undefined;
  return { checkout, writable: mayRun, mayRun, installed, isUntouched, remove: () => checkout.remove() };
}

/** A role in a fresh context, with its tools on a checkout. */
export function hire<Result>(
  shop: Workshop,
  place: Pick<Worktree, 'checkout' | 'writable' | 'mayRun' | 'installed' | 'onCreate'>,
  options: Omit<ConversationOptions<Result>, 'tools' | 'onToolCall' | 'onCompaction'>,
): { conversation: Conversation<Result>; instructions: Instructions } {
  const instructions = new Instructions(shop.repository, shop.trustedFiles, shop.config.context);
  const worktree: Worktree = {
    ...place,
    sandbox: shop.bench.sandbox,
    signal: shop.signal,
    outputs: new Outputs(shop.journal),
    withServices: (script) => shop.verifier.withServices(script),
    instructionsFor: (path) => instructions.above([path]),
  };
  const tools = toolsFor(options.role.name, worktree, {
    commands: shop.config.tools,
    operatorTools: shop.operatorTools,
  });
  const onCompaction = () => instructions.forgetNested();
  const onToolCall = (description: string) => shop.report({ kind: 'tool', description });
  return { conversation: new Conversation(shop, { ...options, tools, onToolCall, onCompaction }), instructions };
}
