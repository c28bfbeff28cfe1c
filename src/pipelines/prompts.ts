import { stripVTControlCharacters } from 'node:util';
import { howToRead } from '../agent/outputs.ts';
import { joinPrompt, tagged } from '../agent/prompt.ts';
import type { Plan } from '../agent/roles/planner.ts';
import type { MemoryEntry } from '../memory/entry.ts';
import { selectMemories } from '../memory/select.ts';
import { evidenceText } from '../report/terminal.ts';
import { failedExamTests, type UntestedCode } from '../report/untested.ts';
import { failingRuns } from '../report/wording.ts';
import { keepEnds } from '../text/strings.ts';
import type { Evidence } from '../verify/evidence.ts';
import type { Verifier } from '../verify/verifier-contract.ts';

const MAX_UNTESTED = 40;

const bullets = (title: string, items: string[] = []) =>
  items.length > 0 && `${title}:\n${items.map((item) => `- ${item}`).join('\n')}`;

export function checksPrompt({ checks }: Verifier['commands']): string {
  const lines = checks.map(({ kind, command }) => `${kind}: ${command}`);
  return tagged('checks', lines.join('\n') || 'None were found, so the runtime cannot verify a change.');
}

/** What a plan says must hold, without how to get there. */
export function specPrompt({ goal, keep, acceptance }: Plan): string {
  return tagged('plan', joinPrompt(`Goal: ${goal}`, bullets('Keep', keep), bullets('Acceptance', acceptance)));
}

export function planPrompt(plan: Plan): string {
  const steps = plan.subtasks.map(({ id, title, files, dependsOn }) => {
    const after = dependsOn.length > 0 ? `; after ${dependsOn.join(', ')}` : '';
    return `${id}: ${title} (${files.join(', ')}${after})`;
  });
  return tagged(
    'plan',
    joinPrompt(
      `Goal: ${plan.goal}`,
      bullets('Keep', plan.keep),
      bullets('Forbid', plan.forbid),
      bullets('Acceptance', plan.acceptance),
      bullets('Existing tests that must end green', plan.targets),
      bullets('Packages to add or upgrade', plan.packages),
      bullets('Risks', plan.risks),
      bullets('Steps', steps),
    ),
  );
}

/** The evidence as a maintainer would read it. `logs` adds the end of each failing command's output. */
export function evidencePrompt(evidence: Evidence, { logs }: { logs: boolean }): string {
  const outputs = (logs ? failingRuns(evidence).slice(0, 3) : []).map(({ command, state, logDigest, logTail = '' }) =>
    joinPrompt(
      tagged('output', stripVTControlCharacters(logTail).slice(-8000), { command, state }),
      howToRead(`output:${logDigest}`),
    ),
  );
  // Mutants reach each role in a part of their own.
  const withoutLogs = { ...evidence, mutations: undefined, runs: evidence.runs.map(({ logTail: _, ...run }) => run) };
  return tagged(
    'evidence',
    joinPrompt(
      evidenceText((_, text) => text, withoutLogs),
      ...outputs,
    ),
  );
}

/** The examiner's tests that fail on a change, with their files and output. */
export function examPrompt(evidence: Evidence): string {
  const failures = failedExamTests(evidence).map(({ name, message }) => `${name}: ${message ?? 'failed'}`);
  return joinPrompt(
    tagged('failing_tests', failures.join('\n')),
    ...(evidence.examination?.failing ?? []).flatMap(({ path, content, output }) => [
      tagged('examiners_file', keepEnds(content, 12_000), { path }),
      tagged('output', stripVTControlCharacters(output), { path }),
    ]),
  );
}

/** Parts of a change that no test checks, each with the edit that went unnoticed if there was one. */
export function untestedPrompt(tag: string, items: UntestedCode[]): string {
  const lines = items
    .slice(0, MAX_UNTESTED)
    .map(({ location, message, diff }) => `${location}: ${message}${diff ? `\n${keepEnds(diff, 1500)}` : ''}`);
  return tagged(tag, lines.join('\n'));
}

/** What is remembered about the repository, with the entries that bear on `subject` first. */
export function memoryPrompt(memory: MemoryEntry[], subject: string): string {
  const lines = selectMemories(memory, subject);
  const intro = "From merged work and maintainers' words on this repository. The code and the task come first.";
  return tagged('memory', lines && `${intro}\n${lines}`);
}
