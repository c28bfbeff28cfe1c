import { stripVTControlCharacters } from 'node:util';
import { stringify } from 'yaml';
import { joinPrompt, tagged } from '../../agent/prompt.ts';
import { repositoryMap } from '../../agent/repository-map.ts';
import { installer } from '../../agent/roles/installer.ts';
import { TOOLCHAIN_NAMES } from '../../config/toolchains.ts';
import type { Proposal } from '../../environment/parts.ts';
import { keepEnds } from '../../text/strings.ts';
import type { Attempt } from '../../verify/states/result.ts';
import { createAgent, scratchCheckout } from '../agents.ts';
import type { PipelineContext } from '../context.ts';
import { checksPrompt } from '../prompts.ts';
import { runAsFound, tryProposal } from './acceptance.ts';
import { reachesAssertion } from './rules.ts';

const MAX_PROPOSALS = 3;

/**
 * Has the installer propose environments until one is accepted. It is told nothing of the task or the change. Nothing if
 * the base's tests do run, and fail for a fault of its code.
 */
export async function askInstaller(
  pipeline: PipelineContext,
): Promise<{ proposal: Proposal } | { refusal: string } | undefined> {
  const { verifier, verifierOptions, config } = pipeline;
  const before = await runAsFound(verifierOptions);
  if (reachesAssertion(before.attempt)) return undefined;
  pipeline.report({ kind: 'phase', phase: 'installing' });
  const access = scratchCheckout(pipeline, pipeline.base, true);
  const { conversation, instructions } = createAgent(pipeline, access, { name: installer.name, role: installer });
  const { toolchains, setup, checks, services, env } = config;
  let request = joinPrompt(
    await instructions.covering([]),
    tagged('files', repositoryMap(before.found.tree.paths)),
    tagged('setup', verifier.commands.setup.join('\n')),
    checksPrompt(verifier.commands),
    tagged('set_by_maintainer', stringify({ toolchains, setup, checks, services, env })),
    `These toolchains can be provided: ${TOOLCHAIN_NAMES.join(', ')}.`,
    failuresPrompt(before.attempt) || 'No command could be run: none was found, or a toolchain is missing.',
  );

  let refusal = '';
  for (let round = 1; round <= MAX_PROPOSALS; round++) {
    const { blocked, ...proposal } = await conversation.ask(round, () => request);
    if (blocked)
      return { refusal: joinSentences(refusal, `It says: ${blocked === true ? 'it is blocked.' : blocked}`) };
    const refused = await tryProposal(verifierOptions, proposal, before);
    if (!refused) return { proposal };
    refusal = `Its proposal was refused. ${refused.why}`;
    request = joinPrompt(
      `Your environment was refused. ${refused.why}`,
      refused.attempt && failuresPrompt(refused.attempt),
      'Call submit_environment again with the whole environment, or with `blocked`.',
    );
  }
  return { refusal };
}

const joinSentences = (...sentences: string[]) => sentences.filter(Boolean).join(' ');

function failuresPrompt({ setup, checks }: Attempt): string {
  const failing = [...setup, ...checks].filter(({ run }) => run.outcome !== 'passed' && run.outcome !== 'not-run');
  return joinPrompt(
    ...failing
      .slice(0, 4)
      .map(({ run: { command }, log }) =>
        tagged('output', keepEnds(stripVTControlCharacters(log), 6000) || '[no output]', { command }),
      ),
  );
}
