import type { InstallSource } from '../../environment/install-source.ts';
import type { Provisioner } from '../../environment/provisioner.ts';
import type { Session } from '../../environment/session.ts';
import type { Evidence } from '../evidence.ts';
import type { Mutations } from './results.ts';

/** Tries a few mutants of a verified change, and the removal of its hunks, against the related tests. */
export async function runMutations(
  _session: Session,
  _provisioner: Provisioner,
  _sides: { base: InstallSource; head: InstallSource },
  _evidence: Evidence,
): Promise<Mutations> {
  return { mutants: { tried: 0, survivors: [] }, hunks: { tried: 0, survivors: [] }, limitation: 'None were tried.' };
}
