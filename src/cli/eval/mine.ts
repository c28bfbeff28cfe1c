import { basename } from 'node:path';
import { machineSettings } from '../../config/settings.ts';
import { UserError } from '../../config/user-error.ts';
import { createEvalContext, withHistory } from '../../eval/context.ts';
import { appendLine, prepareForAppending, readIfPresent } from '../../eval/tasks/json-lines.ts';
import { candidates, mineCommit, taskId } from '../../eval/tasks/mine.ts';
import { parseTasks } from '../../eval/tasks/task.ts';
import { shortSha } from '../../report/wording.ts';
import { MachineFault } from '../../sandbox/machine-fault.ts';
import { count } from '../../text/strings.ts';
import { LocalRepository } from '../../workspace/local-repository.ts';
import { openExecutionHost } from '../execution-host.ts';
import { localConfig } from '../local.ts';
import { evalScreen } from './screen.ts';

/** How many commits in a row may fail to run any test. Older ones need older toolchains, so they would fail too. */
const MAX_BROKEN = 10;

interface MineOptions {
  out: string;
  limit: number;
  head: string;
  config?: string;
}

/** `patchproof eval mine`: turns a repository's commits into tasks, newest first. */
export async function mineCommand(options: MineOptions, signal: AbortSignal): Promise<number> {
  const { out, limit } = options;
  const local = await LocalRepository.find(process.cwd());
  const tip = await local.resolveCommit(options.head, '--head');
  const config = await localConfig(local, await local.resolveCommit('HEAD', 'The revision'), options.config);
  const repo = await repositoryName(local);
  const ours = parseTasks(out, (await readIfPresent(out)) ?? '').filter((task) => task.repo === repo);
  const found = new Set(ours.map((task) => task.instance_id));
  await prepareForAppending(out);

  const executionHost = await openExecutionHost(machineSettings(process.env), []);
  const screen = evalScreen();
  const external = await local.externalSources(executionHost, signal);
  const context = createEvalContext(local.repository, {
    config,
    executionHost,
    external,
    signal,
    report: screen.report,
  });
  let broken = 0;
  try {
    await withHistory(context, tip, async (history) => {
      for (const candidate of await candidates(local.repository, tip)) {
        if (found.size >= limit || broken >= MAX_BROKEN) break;
        if (found.has(taskId(repo, candidate))) continue;
        signal.throwIfAborted();
        const label = `${shortSha(candidate.commit)} ${candidate.message.split('\n')[0]}`;
        screen.begin(`${found.size} of ${limit} found; trying ${label}`);
        const mined = await mineCommit(context, history, repo, candidate).catch((error) => {
          // A commit that is past a limit says nothing about the next one, but a full disk would reject them all.
          if (error instanceof UserError && !(error instanceof MachineFault))
            return { rejected: error.message, broken: true };
          throw error;
        });
        if (!mined) continue;
        broken = 'broken' in mined ? broken + 1 : 0;
        if ('rejected' in mined) {
          screen.end('neutral', label, mined.rejected);
          continue;
        }
        await appendLine(out, mined.task);
        found.add(mined.task.instance_id);
        const { FAIL_TO_PASS, PASS_TO_PASS } = mined.task;
        screen.end('good', label, `${FAIL_TO_PASS.length} fail to pass, ${PASS_TO_PASS.length} pass to pass`);
      }
    });
  } finally {
    screen.close();
    await executionHost.sandbox.close();
  }

  console.log(`${out} holds ${count(found.size, 'task')} of ${repo}.`);
  if (broken > 0) {
    console.log(
      `No test ran on the last ${count(broken, 'commit')} tried. \`setup\` and \`checks\` in --config can fix that.`,
    );
  } else if (found.size === 0) {
    console.log('A task needs a commit that changes both code and tests, with a test that fails without that code.');
  }
  if (found.size > 0) console.log(`Next: patchproof eval run ${out} --out FOLDER`);
  return found.size > 0 ? 0 : 1;
}

/** The repository's `owner/name` from its remote, or else its folder's name. */
async function repositoryName({ repository, root }: LocalRepository): Promise<string> {
  const url = (await repository.git.textOrNothing(['config', '--get', 'remote.origin.url'])) ?? '';
  return /^\w[^/]*:.*?([\w.-]+\/[\w.-]+?)(\.git)?\/?$/.exec(url)?.[1] ?? basename(root);
}
