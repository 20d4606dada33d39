import { PODS } from '../cluster/cluster.ts';
import { RequestError } from '../cluster/errors.ts';
import { listAll } from '../cluster/list.ts';
import { holdingsOf } from '../inventory/holdings.ts';
import { OwnerGraph } from '../inventory/owner-graph.ts';
import { jobArguments } from '../inventory/selection.ts';
import { withValue } from '../json/changes.ts';
import type { JsonObject } from '../json/value.ts';
import { referencesOf } from '../kinds/references.ts';
import { findKind } from '../kinds/registry.ts';
import { CLAIMS } from '../kinds/resources.ts';
import {
  describeRef,
  finalizersOf,
  groupOfOwner,
  isTerminating,
  kindOf,
  nameOf,
  type ObjectRef,
} from '../objects/metadata.ts';
import { listed } from '../text/phrases.ts';
import { childrenIn, loosePodsOf, takeCensus } from './children.ts';
import { blueprintWarning, describeKinds, podEffect, reversalWarnings, unblockEffect } from './effects.ts';
import { plainBasisOf, readObject } from './plain-object.ts';
import { basisOf, censusWarning } from './plan-basis.ts';
import { Refusal, type Plan, type Propagation, type Step } from './plan.ts';
import { foreignFinalizersOf } from './recreation.ts';
import { readSubject, type Workspace } from './workspace.ts';

const PROPAGATIONS = { background: 'Background', foreground: 'Foreground', orphan: 'Orphan' } as const;

export interface DeleteOptions {
  cascade?: keyof typeof PROPAGATIONS;
  removeFinalizers?: boolean;
  /** Its owners are gone, and will not create it again. */
  isOrphan?: boolean;
}

export async function planDelete(
  workspace: Workspace,
  ref: ObjectRef,
  { cascade, removeFinalizers, isOrphan }: DeleteOptions,
): Promise<Plan> {
  const subject = findKind(groupOfOwner(ref), ref.kind) && (await readSubject(workspace, ref));
  const basis = subject ? basisOf(subject) : plainBasisOf(await readObject(workspace.cluster, ref));
  const [job, raw] = [subject?.job, basis.before];
  // Kubernetes lifts this one by itself once no pod uses the volume.
  const finalizers = foreignFinalizersOf(raw).filter((name) => name !== 'kubernetes.io/pvc-protection');
  if (removeFinalizers && finalizers.length > 0 && !isTerminating(raw)) {
    throw new Refusal(
      `${describeRef(ref)} is not stuck terminating, so its finalizers should be left to do their work`,
      ['Nothing was changed. Delete it without --remove-finalizers first.'],
    );
  }
  // Whoever began an Orphan delete meant the pods to stay, and another policy would overrule them.
  const propagation: Propagation =
    PROPAGATIONS[cascade ?? (finalizersOf(raw).includes('orphan') ? 'orphan' : 'background')];
  const keeps = propagation === 'Orphan';
  const census = await takeCensus(workspace.cluster, ref.namespace ?? '');
  const loose = job ? loosePodsOf(job) : [];
  const graph = new OwnerGraph(census.objects);
  const below = [raw, ...loose].flatMap((root) => graph.descendantsOf(root).map(({ object }) => object));
  const doomed = [...loose, ...below].map((object) => ({ kind: kindOf(object), name: nameOf(object) }));
  const claims = [ref, ...(keeps ? [] : doomed)].filter(({ kind }) => kind === CLAIMS.kind).map(({ name }) => name);
  const mayHideClaims = !keeps && ref.kind !== CLAIMS.kind && census.unlisted.includes(CLAIMS.kind);
  const users = ref.kind === CLAIMS.kind ? await podsUsing(workspace, ref) : [];
  const held = `the finalizer ${listed(finalizers)}`;
  const unfinalize: Step = {
    do: 'patch',
    label: `Remove ${held}`,
    changes: [{ path: ['metadata', 'finalizers'], before: finalizersOf(raw) }],
    ifPresent: true,
  };

  const warnings = [
    claims.length > 0 &&
      `The data in PersistentVolumeClaim ${listed(claims, 10)} goes with it, and no undo brings that back.`,
    mayHideClaims && 'You cannot list volume claims. Any that it owns go with it, and no undo brings their data back.',
    users.length > 0 &&
      `It is in use by ${listed(users, 5)}, and stays terminating for as long. A deletion that has begun cannot be called off.`,
    finalizers.length > 0 &&
      (removeFinalizers
        ? `The clean-up behind ${held} is skipped. Whatever its controller would have released, in the cluster or outside it, stays behind.`
        : `It stays terminating until ${held} is removed by its controller.`),
    ...(job ? [...censusWarning(job, census, 'are not shown here'), ...blueprintWarning(job)] : []),
    ...reversalWarnings(isOrphan ? withValue(raw, ['metadata', 'ownerReferences'], undefined) : raw, 'create it again'),
  ];
  return {
    ...basis,
    action: 'delete',
    outcome: 'deleted',
    children: childrenIn(census, ref, loose),
    ...(mayHideClaims && { disruption: 'may delete volume claims that you cannot list' }),
    ...(claims.length > 0 && { disruption: `deletes the data in PersistentVolumeClaim ${listed(claims)}` }),
    steps: [
      { do: 'delete', propagation },
      ...(loose.length > 0 && !keeps ? [{ do: 'stop-pods' } as const] : []),
      ...(removeFinalizers && finalizers.length > 0 ? [unfinalize] : []),
    ],
    effects: [
      ...(job && (finalizers.length === 0 || removeFinalizers) ? unblockEffect(job) : []),
      ...(job ? [podEffect(job, keeps ? 'will keep running, with no owner' : 'will be deleted')] : plainEffects(raw)),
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

function plainEffects(raw: JsonObject): string[] {
  const held = holdingsOf([raw], new OwnerGraph([]));
  return held.length > 0 ? [`This frees ${listed(held, 6)}.`] : [];
}

async function podsUsing({ cluster }: Workspace, claim: ObjectRef): Promise<string[]> {
  const listing = await listAll(cluster.client, PODS, { namespace: claim.namespace ?? undefined }).catch(
    (error: unknown) => {
      if (!(error instanceof RequestError)) throw error;
    },
  );
  const mounts = (pod: JsonObject): boolean =>
    referencesOf(pod).some(({ resource, name }) => resource === CLAIMS && name === claim.name);
  return (listing?.items ?? []).filter(mounts).map((pod) => `pod ${nameOf(pod)}`);
}
