import { mkdir, readdir, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { decodeText } from '../config/decode.ts';
import { isConfigPath } from '../config/repository-file.ts';
import { UserError } from '../config/user-error.ts';
import { readYaml } from '../config/yaml-document.ts';
import { findApplication } from '../environment/application.ts';
import { asConfiguration } from '../environment/as-configuration.ts';
import { detectEnvironment } from '../environment/environment.ts';
import { type LocateKey, listApplication, listEnvironment } from '../environment/listing.ts';
import { readTree } from '../environment/read-tree.ts';
import { readWorkflows } from '../environment/sources/workflows/read.ts';
import { environmentText } from '../report/environment.ts';
import { paragraphs } from '../report/markdown.ts';
import { printable } from '../report/sanitize.ts';
import { jsonText } from '../report/terminal.ts';
import { explainNoChecks } from '../verify/judge/missing-checks.ts';
import { findBranchName, findDefaultBranch } from '../workspace/default-branch.ts';
import { LocalRepository } from '../workspace/local-repository.ts';
import type { Repository } from '../workspace/repository.ts';
import { readConfig } from '../workspace/settings-files.ts';
import { paintFor } from './screen.ts';

const FILE = '.github/agent.yml';
const KEEP_DEFAULTS =
  "It replaces any defaults in your organisation's .github repository. To keep them, add the line `_extends: .github`.";

/** `patchproof init`: prints the environment that is found in HEAD, and can write it down. It runs none of it. */
export async function initCommand(options: { write?: boolean; json?: boolean }): Promise<number> {
  const local = await LocalRepository.find(process.cwd());
  const { repository, root } = local;
  const head = await local.resolveCommit('HEAD', 'The revision');
  const [tree, config] = await Promise.all([readTree(repository, head), readConfig(repository, head)]);
  const branch = await findBranchName(root, await findDefaultBranch(root).catch(() => head));
  const workflows = await readWorkflows(tree, { branch });
  const environment = detectEnvironment(tree, config, { workflows });
  const committed = tree.paths.find(isConfigPath);
  const locate = committed ? await locateIn(repository, head, committed) : undefined;
  const items = [
    ...listEnvironment(environment, config, locate),
    ...listApplication(await findApplication(tree, config), config, locate),
  ];

  if (await local.hasUncommittedChanges()) console.error('Uncommitted changes are left out: this is what HEAD holds.');
  if (options.write) await writeNew(root, committed, asConfiguration(tree, workflows, environment));
  const advice = options.write
    ? `Wrote ${FILE}. It takes effect once it is on the default branch.\n${KEEP_DEFAULTS}`
    : !committed && `This needs no configuration. To change it, write it as ${FILE}: patchproof init --write`;
  const problem = environment.checks.length === 0 && !config.app && printable(explainNoChecks(environment, tree.paths));
  const text = paragraphs(
    environmentText(paintFor(process.stdout), items),
    problem,
    (options.write || !problem) && advice,
  );
  if (options.write && options.json) console.error(KEEP_DEFAULTS);
  console.log(options.json ? jsonText({ version: 1, environment: items }) : text);
  return problem ? 1 : 0;
}

async function locateIn(repository: Repository, commit: string, path: string): Promise<LocateKey> {
  const document = readYaml(decodeText((await repository.read(commit, path)) ?? Buffer.alloc(0)));
  return (key) => ('lineAt' in document ? { path, line: document.lineAt(key) } : { path });
}

async function writeNew(root: string, committed: string | undefined, text: string): Promise<void> {
  const present = (await readdir(join(root, '.github')).catch(() => [])).map((name) => `.github/${name}`);
  const existing = committed ?? present.find(isConfigPath);
  if (existing)
    throw new UserError(
      `${existing} exists, and was left as it is.`,
      'Run `patchproof init` without --write, and copy what you need.',
    );
  await mkdir(join(root, '.github'), { recursive: true });
  await writeFile(join(root, FILE), text, { flag: 'wx' });
}
