import { OwnerGraph } from '../inventory/owner-graph.ts';
import { jobArguments } from '../inventory/selection.ts';
import { describeRef, finalizersOf, isTerminating, kindOf, nameOf, type ObjectRef } from '../objects/metadata.ts';
import { listed } from '../text/phrases.ts';
import { childrenIn, takeCensus } from './children.ts';
import { describeKinds, podEffect, reversalWarnings, unblockEffect } from './effects.ts';
import { basisOf, censusWarning } from './plan-basis.ts';
import { Refusal, type Plan, type Propagation, type Step } from './plan.ts';
import { foreignFinalizersOf } from './recreation.ts';
import { readSubject, type Workspace } from './workspace.ts';

const PROPAGATIONS = { background: 'Background', foreground: 'Foreground', orphan: 'Orphan' } as const;

export interface DeleteOptions {
  cascade?: keyof typeof PROPAGATIONS;
  removeFinalizers?: boolean;
}

export async function planDelete(
  workspace: Workspace,
  ref: ObjectRef,
  { cascade, removeFinalizers }: DeleteOptions,
): Promise<Plan> {
  const subject = await readSubject(workspace, ref);
  const { job } = subject;
  const finalizers = foreignFinalizersOf(job.raw);
  if (removeFinalizers && finalizers.length > 0 && !isTerminating(job.raw)) {
    throw new Refusal(
      `${describeRef(ref)} is not stuck terminating, so its finalizers should be left to do their work`,
      ['Nothing was changed. Delete it without --remove-finalizers first.'],
    );
  }
  // Whoever began an Orphan delete meant the pods to stay, and another policy would overrule them.
  const propagation: Propagation =
    PROPAGATIONS[cascade ?? (finalizersOf(job.raw).includes('orphan') ? 'orphan' : 'background')];
  const keeps = propagation === 'Orphan';
  const census = await takeCensus(workspace.cluster, ref.namespace ?? '');
  const doomed = new OwnerGraph(census.objects)
    .descendantsOf(job.raw)
    .map(({ object }) => ({ kind: kindOf(object), name: nameOf(object) }));
  const claims = doomed.filter(({ kind }) => kind === 'PersistentVolumeClaim').map(({ name }) => name);
  const held = `the finalizer ${listed(finalizers)}`;
  const unfinalize: Step = {
    do: 'patch',
    label: `Remove ${held}`,
    changes: [{ path: ['metadata', 'finalizers'], before: finalizersOf(job.raw) }],
    ifPresent: true,
  };

  const warnings = [
    !keeps &&
      claims.length > 0 &&
      `The data in PersistentVolumeClaim ${listed(claims, 10)} goes with it, and no undo brings that back.`,
    finalizers.length > 0 &&
      (removeFinalizers
        ? `The clean-up behind ${held} is skipped. Whatever its controller would have released, in the cluster or outside it, stays behind.`
        : `The job stays terminating until ${held} is removed by its controller.`),
    ...censusWarning(job, census, 'are not shown here'),
    ...reversalWarnings(job.raw, 'create it again'),
  ];
  return {
    ...basisOf(subject),
    action: 'delete',
    outcome: 'deleted',
    children: childrenIn(census, job.ref),
    steps: [{ do: 'delete', propagation }, ...(removeFinalizers && finalizers.length > 0 ? [unfinalize] : [])],
    effects: [
      ...(finalizers.length === 0 || removeFinalizers ? unblockEffect(job) : []),
      podEffect(job, keeps ? 'will keep running, with no owner' : 'will be deleted'),
      ...(doomed.length > 0 ? [`${keeps ? 'Left behind' : 'Deleted with it'}: ${describeKinds(doomed)}.`] : []),
    ],
    warnings: warnings.filter((warning) => typeof warning === 'string'),
    command: [
      'delete',
      ...jobArguments(ref),
      ...(cascade ? ['--cascade', cascade] : []),
      ...(removeFinalizers ? ['--remove-finalizers'] : []),
    ],
  };
}
