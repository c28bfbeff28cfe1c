import { createHash } from 'node:crypto';
import { z } from 'zod';
import type { RepositoryConfig } from '../config/repository.ts';
import { visibleText } from '../text/hidden.ts';
import type { ChangedFile } from '../text/lines.ts';
import { loneLockfiles } from './dependencies.ts';
import type { Flag } from './flag.ts';
import { isLockfile } from './generated.ts';
import { type ShownPackages, unapprovedPackages } from './package-approval.ts';
import { isProtected, pathMatcher } from './paths.ts';

/** The kinds of change that need a maintainer's approval. Stored plans hold these names. */
export const gate = z.enum(['interface', 'data', 'dependencies', 'auth', 'protected']);
export type ApprovalGate = z.infer<typeof gate>;

/** What each gate is about, as it reads in a sentence. */
export const GATE_SUBJECTS: Record<ApprovalGate, string> = {
  interface: 'a public interface',
  data: 'stored data',
  dependencies: 'dependencies',
  auth: 'authentication',
  protected: 'a protected path',
};

const DATA_PATH = /(^|\/)(migrations|db\/migrate|alembic\/versions)\/|(^|\/)schema\.(prisma|sql)$/i;
const TEST_PATH = /(^|\/)(tests?|__tests__|spec|fixtures?|testdata)\//i;

/** The parts of a plan that say what it touches. */
interface Planned {
  goal: string;
  risks: string[];
  gates?: ApprovalGate[];
  packages?: string[];
  subtasks: { title: string; files: string[] }[];
}

/** Where a change goes beyond its approval, and how if the location alone does not say. */
type Location = Pick<Flag, 'path' | 'line'> & { detail?: string | undefined };

const plannedPaths = ({ subtasks }: Planned) => subtasks.flatMap(({ files }) => files);
/** Context files steer every later run, as instruction files do. */
const isGuarded = (path: string, config: RepositoryConfig) =>
  isProtected(path, config.protected) || isProtected(path, config.context);
const isData = (path: string) => DATA_PATH.test(path) && !TEST_PATH.test(path);

/** The id by which a maintainer approves a plan. Any change to the plan gives another. */
export const hashPlan = (plan: Planned) => createHash('sha256').update(JSON.stringify(plan)).digest('hex').slice(0, 12);

/** What a plan declares, and what its files and packages show although it does not say so. */
export function planGates(plan: Planned, config: RepositoryConfig): ApprovalGate[] {
  const shown: Partial<Record<ApprovalGate, boolean>> = {
    protected: plannedPaths(plan).some((path) => isGuarded(path, config)),
    data: plannedPaths(plan).some(isData),
    dependencies: Boolean(plan.packages?.length) || plannedPaths(plan).some(isLockfile),
  };
  return gate.options.filter((name) => shown[name] || plan.gates?.includes(name));
}

/** Whether a plan must wait for a maintainer before any code is written. */
export function needsApproval(plan: Planned, config: RepositoryConfig): boolean {
  return config.approval === 'always' || (config.approval === 'risky' && planGates(plan, config).length > 0);
}

/** What a plan shows a maintainer of its packages. A plan that does not declare the gate shows none. */
export function shownPackages(plan: Planned): ShownPackages {
  const packages = plan.packages ?? [];
  const isDeclared = packages.length > 0 || plan.gates?.includes('dependencies');
  const prose = [plan.goal, ...plan.risks, ...plan.subtasks.map(({ title }) => title)];
  return { packages, prose: isDeclared ? prose.map((text) => visibleText(text)) : [] };
}

/** What in the App's own work needs an approval that nobody gave: by what the plan declared, and what the diff shows. */
export function unapprovedGates(
  { plan, approved }: { plan: Planned; approved: Planned | undefined },
  files: ChangedFile[],
  config: RepositoryConfig,
): Flag[] {
  if (config.approval === 'never') return [];
  const granted = approved ? planGates(approved, config) : [];
  const isPlanned = pathMatcher(approved ? plannedPaths(approved) : []);
  const paths = files.flatMap(({ path, from }) => (from ? [from, path] : [path]));
  const beyond = (name: ApprovalGate, touched: string[]) =>
    touched.filter((path) => !granted.includes(name) || !isPlanned(path)).map((path) => ({ path }));
  const shown: Partial<Record<ApprovalGate, Location[]>> = {
    protected: beyond(
      'protected',
      paths.filter((path) => isGuarded(path, config)),
    ),
    data: beyond('data', paths.filter(isData)),
    dependencies: [
      ...unapprovedPackages(approved ? shownPackages(approved) : { packages: [], prose: [] }, files),
      ...beyond('dependencies', loneLockfiles(files)),
    ],
  };
  const flags = gate.options.flatMap((name) => {
    const isOwed = plan.gates?.includes(name) && !granted.includes(name);
    const locations: Location[] = shown[name]?.length ? shown[name] : isOwed ? [{}] : [];
    const message = `This changes ${GATE_SUBJECTS[name]}${approved ? ' beyond the plan that was approved' : ", which needs a maintainer's approval"}.`;
    return locations.map(({ path, line, detail }) => ({
      ...(path && { path }),
      ...(line && { line }),
      kind: 'unapproved-gate',
      message: detail ? `${message.slice(0, -1)}: ${detail}.` : message,
    }));
  });
  if (config.approval === 'risky' || approved) return flags;
  return [
    { kind: 'unapproved-gate', message: "This repository wants a maintainer's approval of every plan." },
    ...flags,
  ];
}
