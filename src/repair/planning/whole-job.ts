// What suspending a job and copying it both have to check first.
import { RejectedError } from '../../base/errors.ts';
import { samePath } from '../../base/json/path.ts';
import type { JsonObject } from '../../base/json/value.ts';
import { suggestCommand } from '../../base/text/shell.ts';
import type { Job } from '../../inventory/job.ts';
import { jobArguments } from '../../inventory/selection.ts';
import type { Problem } from '../../kinds/kind.ts';
import { describeRef, ownersOf } from '../../kube/metadata.ts';
import type { Workspace } from '../workspace.ts';

/** An owner that can be suspended sets that field in its parts, and a part cannot run without the others. */
export function requireWholeJob(workspace: Workspace, { raw, ref }: Job, verb: string): void {
  const owner = ownersOf(raw).find((one) => {
    const kind = workspace.registry.of(one);
    return one.controller && !kind?.makes && kind?.profiles.some(({ editing }) => editing.suspend);
  });
  if (!owner) return;
  throw new RejectedError(`${describeRef(ref)} is a part of ${owner.kind} ${owner.name}, which controls it`, [
    `Nothing was changed. To ${verb} the whole job, run:`,
    suggestCommand(workspace, verb, ...jobArguments({ ...owner, namespace: ref.namespace })),
  ]);
}

/** Where `desired` breaks a rule of the job's operator, and the job does not. */
export function newProblems({ raw, operator }: Job, desired: JsonObject): Problem[] {
  const { decoding, pods } = operator.profile;
  const problemsOf = (version: JsonObject): Problem[] => decoding.validate?.(version, pods.roles(version)) ?? [];
  const old = problemsOf(raw);
  return problemsOf(desired).filter(({ path, doubtful }) => !doubtful && !old.some((one) => samePath(one.path, path)));
}
